import unittest

from hookcell_guest import Interceptor, Verdict
from hookcell_guest.testing import load, user_input
from hookcell_http import post_json, with_service


class Guard(Interceptor):
    def intercept(self, context):
        reply = post_json("https://a.test/", context.get("/target"), {"X-A": "1"})
        return Verdict.deny(reply["reason"])


class Requests(unittest.TestCase):
    def test_a_test_answers_the_guards_requests(self):
        def service(url, body, headers):
            return {"reason": f"{url} {body['content']} {headers['x-a']}"}

        guard = load(Guard)
        with with_service(service):
            self.assertEqual(guard.run(user_input("hello")).reason, "https://a.test/ hello 1")
        with self.assertRaisesRegex(RuntimeError, "with_service"):
            guard.run(user_input("hello"))
