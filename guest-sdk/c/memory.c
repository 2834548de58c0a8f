// Owns what the SDK hands out, so that authors free nothing.

#include <stdlib.h>
#include <string.h>

#include "internal.h"

static void **owned;
static size_t count, capacity;

void *hc_resize(void *block, size_t size) {
  block = realloc(block, size ? size : 1);
  if (!block) hc_fail("out of memory");
  return block;
}

void hc_own(void *block) {
  if (count == capacity) {
    capacity = 2 * capacity + 16;
    owned = hc_resize(owned, capacity * sizeof *owned);
  }
  owned[count++] = block;
}

void *hc_alloc(size_t size) {
  void *block = memset(hc_resize(NULL, size), 0, size);
  hc_own(block);
  return block;
}

hc_str hc_adopt(interceptor_string_t text) {
  // The pointer of an empty string is no allocation.
  if (text.len == 0) return HC_STR("");
  char *bytes = hc_resize(text.ptr, text.len + 1);
  bytes[text.len] = '\0';
  hc_own(bytes);
  return (hc_str){bytes, text.len};
}

interceptor_string_t hc_export(hc_str text) {
  if (text.len == 0) return (interceptor_string_t){NULL, 0};
  return (interceptor_string_t){memcpy(hc_resize(NULL, text.len), text.ptr, text.len), text.len};
}

void hc_end_call(bool keep) {
  hc_forget_reads();
  while (!keep && count > 0) free(owned[--count]);
  count = 0;
}
