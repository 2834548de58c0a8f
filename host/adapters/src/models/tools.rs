//! The names of the tools that a request declares.

use hookcell::JsonRef;

use super::fields::{first_member, first_text, member, text};
use super::responses::items::mcp_server;

/// A tool that the provider runs and that has no name goes by its type, such as `web_search`. A
/// remote MCP server goes by `mcp__` and its label.
pub fn declared_tools(request: JsonRef<'_>) -> Vec<String> {
    let bedrock = member(request, "toolConfig").and_then(|config| config.get("tools"));
    let lists = [request.get("tools"), request.get("functions"), bedrock];
    let tools = lists.into_iter().flatten().flat_map(JsonRef::items);
    let mut names = Vec::from_iter(tools.flat_map(names_of));
    let servers = request.get("mcp_servers").into_iter();
    let servers = servers.flat_map(JsonRef::items);
    names.extend(servers.filter_map(|server| Some(format!("mcp__{}", text(server, "name")?))));
    names.extend(member(request, "web_search_options").map(|_| "web_search".to_owned()));
    names
}

fn names_of(tool: JsonRef<'_>) -> Vec<String> {
    let groups = ["tools", "functionDeclarations", "function_declarations"];
    if let Some(group) = first_member(tool, &groups) {
        let names = group.items().flat_map(names_of);
        return match text(tool, "name").as_deref().and_then(mcp_server) {
            Some(server) => names.map(|name| format!("mcp__{server}__{name}")).collect(),
            None => names.collect(),
        };
    }
    let declaration = first_member(tool, &["function", "custom", "toolSpec"]).unwrap_or(tool);
    let server = first_text(tool, &["server_label", "mcp_server_name"]);
    let name = server.map(|server| format!("mcp__{server}"));
    Vec::from_iter(name.or_else(|| first_text(declaration, &["name", "type"])))
}
