// State, files and the log.

#include "internal.h"

static interceptor_option_u64_t expiry(uint64_t ttl_ms) {
  return (interceptor_option_u64_t){ttl_ms != HC_FOREVER, ttl_ms};
}

hc_str(hc_state_get)(hc_scope scope, hc_str key) {
  interceptor_string_t lent = hc_lend(key);
  interceptor_option_string_t found;
  hookcell_interceptor_state_get(scope, &lent, &found);
  return HC_ADOPT_OPTION(found);
}

int64_t(hc_state_increment)(hc_scope scope, hc_str key, int64_t by, uint64_t ttl_ms) {
  interceptor_string_t lent = hc_lend(key);
  interceptor_option_u64_t ttl = expiry(ttl_ms);
  return hookcell_interceptor_state_increment(scope, &lent, by, &ttl);
}

bool(hc_state_compare_and_swap)(hc_scope scope, hc_str key, hc_str expected, hc_str value,
                                uint64_t ttl_ms) {
  interceptor_string_t lent = hc_lend(key);
  interceptor_option_string_t before = hc_lend_option(expected), after = hc_lend_option(value);
  interceptor_option_u64_t ttl = expiry(ttl_ms);
  return hookcell_interceptor_state_compare_and_swap(scope, &lent, &before, &after, &ttl);
}

hc_file_status(hc_read_file)(hc_str path, hc_str *bytes) {
  interceptor_string_t lent = hc_lend(path);
  hookcell_interceptor_files_result_list_u8_file_error_t read;
  hookcell_interceptor_files_read(&lent, &read);
  if (!read.is_err) {
    *bytes = hc_adopt((interceptor_string_t){read.val.ok.ptr, read.val.ok.len});
    return HC_FILE_OK;
  }
  *bytes = HC_NONE;
  switch (read.val.err) {
  case HOOKCELL_INTERCEPTOR_FILES_FILE_ERROR_NOT_FOUND:
    return HC_FILE_NOT_FOUND;
  case HOOKCELL_INTERCEPTOR_FILES_FILE_ERROR_TOO_LARGE:
    return HC_FILE_TOO_LARGE;
  default:
    return HC_FILE_REFUSED;
  }
}

void(hc_log)(hc_str message) {
  interceptor_string_t lent = hc_lend(message);
  hookcell_interceptor_log_write(&lent);
}

_Noreturn void(hc_fail)(hc_str message) {
  hc_log(message);
  __builtin_trap();
}
