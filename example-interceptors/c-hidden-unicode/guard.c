// Removes characters that a model reads and a person cannot see.

#include "hidden.h"

const char *hc_configure(hc_description *description) {
  description->points = HC_INPUT | HC_POST_TOOL_CALL | HC_OUTPUT;
  description->needs = HC_NEED_TRANSFORM;
  return hc_unknown_setting("");
}

static hc_str clean(hc_entry string, void *removed) { return without_hidden(string.text, removed); }

hc_verdict *hc_intercept(const hc_call *call) {
  (void)call;
  // Cleaning a key could make it collide with another.
  if (has_hidden_key(hc_raw("/target"))) {
    return hc_with_message(hc_deny("hidden_unicode_in_key"),
                           "A key holds invisible characters, so the content was withheld.");
  }
  size_t removed = 0;
  hc_verdict *verdict = hc_rewrite_strings(clean, &removed);
  if (!verdict) return hc_allow();
  hc_with_message(verdict, hc_format("Invisible characters removed: %zu.", removed));
  return hc_with_reason(verdict, "hidden_unicode");
}
