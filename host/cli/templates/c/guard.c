#include "sdk/hookcell.h"

static hc_list blocked;

const char *hc_configure(hc_description *description) {
  description->points = HC_PRE_TOOL_CALL;

  static hc_str fallback;
  fallback = HC_STR("delete_database");
  blocked = (hc_list){&fallback, 1};
  if (!hc_setting_list("/blocked", &blocked)) return "`blocked` must be a list of tool names";
  return hc_unknown_setting("blocked");
}

hc_verdict *hc_intercept(const hc_call *call) {
  if (hc_contains(blocked, call->tool)) {
    return hc_with_message(hc_deny("blocked_tool"), "This tool is blocked. Find another way.");
  }
  return hc_allow();
}
