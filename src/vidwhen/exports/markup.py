"""Building XML, so that text is always escaped."""

from xml.etree import ElementTree
from xml.etree.ElementTree import Element


def child(parent: Element, tag: str, text: object = None, /, **attributes: object) -> Element:
    element = ElementTree.SubElement(parent, tag, {k: str(v) for k, v in attributes.items()})
    element.text = None if text is None else str(text)
    return element


def children(parent: Element, **texts: object) -> Element:
    for tag, text in texts.items():
        child(parent, tag, text)
    return parent


def document(root: Element) -> str:
    ElementTree.indent(root)
    body = ElementTree.tostring(root, "unicode")
    return f'<?xml version="1.0" encoding="UTF-8"?>\n<!DOCTYPE {root.tag}>\n{body}\n'
