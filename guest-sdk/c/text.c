// Text that carries its length.

#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "internal.h"

hc_str hc_format(const char *format, ...) {
  va_list arguments;
  va_start(arguments, format);
  int len = vsnprintf(NULL, 0, format, arguments);
  va_end(arguments);
  if (len < 0) hc_fail("hc_format: the format is not valid");
  char *text = hc_alloc((size_t)len + 1);
  va_start(arguments, format);
  vsnprintf(text, (size_t)len + 1, format, arguments);
  va_end(arguments);
  return (hc_str){text, (size_t)len};
}

hc_str(hc_concat)(hc_str first, hc_str second) {
  char *text = hc_alloc(first.len + second.len + 1);
  if (first.len) memcpy(text, first.ptr, first.len);
  if (second.len) memcpy(text + first.len, second.ptr, second.len);
  return (hc_str){text, first.len + second.len};
}

bool(hc_equal)(hc_str first, hc_str second) {
  if (!first.ptr || !second.ptr) return first.ptr == second.ptr;
  return first.len == second.len && memcmp(first.ptr, second.ptr, first.len) == 0;
}

bool(hc_contains)(hc_list list, hc_str text) {
  for (size_t i = 0; i < list.len; i++) {
    if (hc_equal(list.items[i], text)) return true;
  }
  return false;
}

static bool needs_escape(unsigned char byte) { return byte < ' ' || byte == '"' || byte == '\\'; }

hc_str(hc_quote)(hc_str text) {
  if (!text.ptr) return HC_STR("null");
  size_t size = sizeof "\"\"";
  for (size_t i = 0; i < text.len; i++) size += needs_escape(text.ptr[i]) ? strlen("\\u0000") : 1;
  char *json = hc_alloc(size), *end = json;
  *end++ = '"';
  for (size_t i = 0; i < text.len; i++) {
    if (needs_escape(text.ptr[i])) {
      end += sprintf(end, "\\u%04x", (unsigned)text.ptr[i]);
    } else {
      *end++ = text.ptr[i];
    }
  }
  *end++ = '"';
  return (hc_str){json, (size_t)(end - json)};
}

bool(hc_number)(hc_str json, double *number) {
  if (json.len == 0 || (json.ptr[0] != '-' && (json.ptr[0] < '0' || json.ptr[0] > '9')))
    return false;
  *number = strtod(json.ptr, NULL);
  return true;
}
