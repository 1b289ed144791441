// The OpenAPI description, as a page.

import { $, make } from "./dom.js";

if (localStorage.theme) document.documentElement.dataset.theme = localStorage.theme;
const api = await (await fetch("/openapi.json")).json();

function outline(schema, indent = "") {
  if (schema.$ref) return outline(api.components.schemas[schema.$ref.split("/").at(-1)], indent);
  if (schema.anyOf) return schema.anyOf.map((choice) => outline(choice, indent)).join(" | ");
  if (schema.enum) return schema.enum.map((value) => JSON.stringify(value)).join(" | ");
  if (schema.prefixItems) return `[${schema.prefixItems.map((item) => outline(item, indent)).join(", ")}]`;
  if (schema.additionalProperties?.constructor === Object) return `{key: ${outline(schema.additionalProperties, indent)}}`;
  if (schema.type === "array") return `[${outline(schema.items, indent)}]`;
  if (!schema.properties) return schema.format ?? schema.type ?? "any";
  const fields = Object.entries(schema.properties).map(([name, field]) =>
    `${indent}  ${name}${schema.required?.includes(name) ? "" : "?"}: ${outline(field, `${indent}  `)}`);
  return `{\n${fields.join("\n")}\n${indent}}`;
}

const block = (title, text) => text && make("pre", {}, `${title}\n${text}`);
const shape = (part) => part?.content?.["application/json"] && outline(part.content["application/json"].schema);

let heading = null;
$("manual").append(make("p", {}, api.info.description));
for (const [path, methods] of Object.entries(api.paths)) {
  for (const [method, route] of Object.entries(methods)) {
    if (route.tags[0] !== heading) $("manual").append(make("h2", {}, (heading = route.tags[0])));
    const [first, ...rest] = route.description.split("\n\n");
    const parameters = (route.parameters ?? []).map(({ name, required, schema }) => `  ${name}${required ? "" : "?"}: ${outline(schema)}`);
    const [status, success] = Object.entries(route.responses)[0];
    $("manual").append(make("details", {},
      make("summary", {}, make("code", {}, `${method.toUpperCase()} ${path}`), ` ${first}`),
      ...rest.map((text) => make("p", {}, text)),
      block("Parameters", parameters.join("\n")),
      block("Body", shape(route.requestBody)),
      block(`Answer ${status}`, shape(success) ?? (status === "204" ? "  nothing" : "  a file"))));
  }
}
