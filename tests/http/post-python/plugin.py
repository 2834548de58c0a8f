"""Posts the target to its `url`, and makes the reply the target."""

from hookcell_guest import Context, Description, Interceptor, Need, Verdict, export
from hookcell_http import HttpError, post_json


@export
class Post(Interceptor):
    def describe(self) -> Description:
        return Description(needs=[Need.TRANSFORM])

    def intercept(self, context: Context) -> Verdict:
        try:
            reply = post_json(context.text("/target/url") or "", context.get("/target"))
        except HttpError as error:
            return Verdict.deny("http", f"status {error.status}" if error.status else str(error))
        return Verdict.transform("$target", reply)
