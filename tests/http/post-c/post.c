// Posts the target to its `url`, and makes the reply the target.

#include "sdk/hookcell.h"
#include "sdk/hookcell_http.h"

const char *hc_configure(hc_description *description) {
  description->needs = HC_NEED_TRANSFORM;
  return NULL;
}

hc_verdict *hc_intercept(const hc_call *call) {
  (void)call;
  hc_str reply;
  int status = hc_post_json(hc_text("/target/url"), hc_raw("/target"), &reply);
  if (status == 0) return hc_with_message(hc_deny("http"), "no reply");
  if (status / 100 != 2) return hc_with_message(hc_deny("http"), hc_format("status %d", status));
  return hc_transform("$target", reply);
}
