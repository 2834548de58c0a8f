// Posts the target to its `url`, and makes the reply the target.

import { defineInterceptor, Verdict } from "hookcell";
import { HttpError, postJson } from "hookcell/http";

export default defineInterceptor({
  needs: ["transform"],

  intercept(context) {
    try {
      return Verdict.transform("$target", postJson(context.text("/target/url") ?? "", context.target()));
    } catch (error) {
      if (!(error instanceof HttpError)) throw error;
      return Verdict.deny("http", error.status ? `status ${error.status}` : error.message);
    }
  },
});
