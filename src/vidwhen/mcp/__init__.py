"""The MCP server, by which agents search footage. It is thin over the public interface."""
