// Joins hc_configure and hc_intercept to the component's exports.

#include <stdio.h>

#include "internal.h"

// `hookcell build` sets it from plugin.toml.
#ifndef HC_NAME
#define HC_NAME "interceptor"
#endif

enum { POINTS = HOOKCELL_INTERCEPTOR_TYPES_POINT_AGENT_SHUTDOWN + 1 };

// Text that stdout still buffers would show in a later call's log, or never.
static void flush(void) { fflush(NULL); }

void exports_interceptor_configure(interceptor_json_t *config,
                                   interceptor_result_description_string_t *result) {
  interceptor_json_free(config);
  hc_description description = {.name = HC_NAME, .version = "0.1.0", .points = (1u << POINTS) - 1};
  const char *error = hc_configure(&description);
  flush();
  hc_end_call(true);
  result->is_err = error != NULL;
  if (error) {
    result->val.err = hc_export(HC_STR(error));
    return;
  }
  hookcell_interceptor_types_list_point_t points = {hc_resize(NULL, POINTS), 0};
  for (uint8_t point = 0; point < POINTS; point++) {
    if (description.points & (1u << point)) points.ptr[points.len++] = point;
  }
  result->val.ok = (interceptor_description_t){
      .name = hc_export(HC_STR(description.name)),
      .version = hc_export(HC_STR(description.version)),
      .points = points,
      .needs = (uint8_t)description.needs,
  };
}

void exports_interceptor_intercept(interceptor_call_t *call,
                                   interceptor_result_verdict_string_t *result) {
  const hc_verdict *verdict = hc_intercept(&(hc_call){
      .point = (hc_point)(1u << call->point),
      .session_id = hc_adopt(call->session_id),
      .sequence = call->sequence,
      .tool = HC_ADOPT_OPTION(call->tool_name),
  });
  flush();
  result->is_err = verdict == NULL;
  if (verdict) {
    result->val.ok = hc_export_verdict(verdict);
  } else {
    result->val.err = hc_export(HC_STR("hc_intercept returned NULL"));
  }
  hc_end_call(false);
}
