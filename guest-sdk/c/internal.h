// Shared by the SDK's own files. Those put a function's name in parentheses where they define it,
// so that the macro of the same name does not apply.
#ifndef HOOKCELL_INTERNAL_H
#define HOOKCELL_INTERNAL_H

#include "hookcell.h"
#include "interceptor.h"

// Its strings and lists come from malloc, and the bindings free them once the host has read them.
hookcell_interceptor_types_verdict_t hc_export_verdict(const hc_verdict *verdict);

// As realloc, but fails the call when memory runs out.
void *hc_resize(void *block, size_t size);
// Frees this malloc block when the call ends.
void hc_own(void *block);
// Takes over a string from the host.
hc_str hc_adopt(interceptor_string_t text);
// A copy for the bindings to free.
interceptor_string_t hc_export(hc_str text);
// Frees what the call was given or, with `keep`, lets it last for good.
void hc_end_call(bool keep);
void hc_forget_reads(void);

static inline interceptor_string_t hc_lend(hc_str text) {
  return (interceptor_string_t){(uint8_t *)text.ptr, text.len};
}

static inline interceptor_option_string_t hc_lend_option(hc_str text) {
  return (interceptor_option_string_t){text.ptr != NULL, hc_lend(text)};
}

#define HC_ADOPT_OPTION(option) ((option).is_some ? hc_adopt((option).val) : HC_NONE)

#endif
