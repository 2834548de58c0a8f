// The guest of the suite that every language passes. The tool's name picks what it does.

#include <inttypes.h>
#include <stdio.h>

#include "sdk/hookcell.h"

static hc_str tag;

const char *hc_configure(hc_description *description) {
  description->points = HC_PRE_TOOL_CALL;
  description->needs = HC_NEED_STATE | HC_NEED_FILES | HC_NEED_TRANSFORM;
  tag = hc_setting_text("/tag");
  return tag.ptr ? NULL : "`tag` must be a string";
}

static hc_verdict *allow(hc_str reason) { return hc_with_reason(hc_allow(), reason); }

__attribute__((noinline)) static void explode(void) { hc_fail("boom"); }

static hc_str append_tag(hc_entry string, void *data) {
  return hc_concat(string.text, *(const hc_str *)data);
}

static hc_verdict *header(const hc_call *call) {
  hc_str reason = hc_concat(call->session_id, hc_format(":%" PRIu64 ":", call->sequence));
  hc_list labels = hc_labels();
  for (size_t i = 0; i < labels.len; i++) {
    reason = hc_concat(hc_concat(reason, i ? "," : ""), labels.items[i]);
  }
  return allow(reason);
}

static hc_verdict *file(void) {
  hc_str text;
  switch (hc_read_file(hc_text("/target/path"), &text)) {
  case HC_FILE_OK:
    return allow(text);
  case HC_FILE_NOT_FOUND:
    return hc_deny("not_found");
  case HC_FILE_TOO_LARGE:
    return hc_deny("too_large");
  default:
    return hc_deny("refused");
  }
}

static hc_verdict *big(void) {
  double times;
  if (!hc_number(hc_raw("/target/times"), &times)) hc_fail("`times` must be a number");
  for (int i = 0; i < times; i++) {
    hc_str context = hc_raw("");
    if (context.ptr[context.len - 1] != '}') hc_fail("the context is cut short");
  }
  return allow(HC_STR("read"));
}

hc_verdict *hc_intercept(const hc_call *call) {
  hc_str tool = call->tool;
  if (hc_equal(tool, "allow")) return hc_allow();
  if (hc_equal(tool, "deny")) return hc_with_message(hc_deny("denied"), "not today");
  if (hc_equal(tool, "escalate")) return hc_escalate("ask", "{\"who\":\"ops\"}");
  if (hc_equal(tool, "transform")) return hc_transform("$target.n", "1");
  if (hc_equal(tool, "annotate")) {
    hc_verdict *verdict = hc_with_warning(hc_allow(), "careful", "mind the gap");
    return hc_with_evidence(hc_with_label(verdict, "seen"), "{\"artefact\":\"sha256:00\"}");
  }
  if (hc_equal(tool, "throw")) {
    hc_log("about to fail");
    explode();
  }
  if (hc_equal(tool, "echo")) return hc_with_message(hc_deny("echo"), hc_text("/target/text"));
  if (hc_equal(tool, "header")) return header(call);
  if (hc_equal(tool, "tag")) {
    hc_verdict *verdict = hc_rewrite_strings(append_tag, &tag);
    return hc_with_reason(verdict ? verdict : hc_allow(), hc_text("/target/text"));
  }
  if (hc_equal(tool, "count")) {
    return allow(hc_format("%" PRId64, hc_state_increment(HC_SESSION, "n", 1, HC_FOREVER)));
  }
  if (hc_equal(tool, "swap")) {
    bool swapped = hc_state_compare_and_swap(HC_GLOBAL, "k", NULL, "v", HC_FOREVER);
    return allow(hc_concat(swapped ? "true:" : "false:", hc_state_get(HC_GLOBAL, "k")));
  }
  if (hc_equal(tool, "file")) return file();
  if (hc_equal(tool, "big")) return big();

  // The rest are particular to C.
  if (hc_equal(tool, "quote"))
    return hc_transform("$target.copy", hc_quote(hc_text("/target/text")));
  if (hc_equal(tool, "print")) {
    printf("line %d\nwith no end", 1);
    return hc_allow();
  }
  return NULL;
}
