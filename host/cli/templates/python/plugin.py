from dataclasses import dataclass, field

from hookcell_guest import Context, Description, Interceptor, Point, Verdict, export


@export
@dataclass
class Guard(Interceptor):
    blocked: list[str] = field(default_factory=lambda: ["delete_database"])

    def describe(self) -> Description:
        return Description(at=[Point.PRE_TOOL_CALL])

    def intercept(self, context: Context) -> Verdict:
        if context.tool in self.blocked:
            return Verdict.deny("blocked_tool", "This tool is not allowed.")
        return Verdict.allow()
