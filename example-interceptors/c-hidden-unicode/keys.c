// Finds hidden characters in keys, which hc_rewrite_strings does not visit.

#include <stdlib.h>
#include <string.h>

#include "hidden.h"

static uint32_t escaped_unit(const char *escape) {
  char digits[5] = {0};
  return (uint32_t)strtoul(memcpy(digits, escape + 2, 4), NULL, 16);
}

static char *put_utf8(char *out, uint32_t c) {
  static const unsigned char LEAD[] = {0x00, 0xC0, 0xE0, 0xF0};
  int more = (c >= 0x80) + (c >= 0x800) + (c >= 0x10000);
  *out++ = (char)(LEAD[more] | c >> 6 * more);
  while (more--) *out++ = (char)(0x80 | (c >> 6 * more & 0x3F));
  return out;
}

// Decodes \u escapes. Any other escape stands for an ASCII character, and which one is of no
// account.
static hc_str unescape(const char *at, const char *end, char *buffer) {
  char *out = buffer;
  while (at < end) {
    if (*at != '\\') {
      *out++ = *at++;
    } else if (at[1] != 'u') {
      *out++ = ' ';
      at += 2;
    } else {
      uint32_t c = escaped_unit(at);
      at += 6;
      if (c >= 0xD800 && c < 0xDC00 && end - at >= 6) {
        c = 0x10000 + ((c & 0x3FF) << 10 | (escaped_unit(at) & 0x3FF));
        at += 6;
      }
      out = put_utf8(out, c);
    }
  }
  return (hc_str){buffer, (size_t)(out - buffer)};
}

bool has_hidden_key(hc_str json) {
  char *buffer = hc_alloc(json.len);
  size_t removed = 0;
  // JSON text holds no NUL, and the SDK ends it with one.
  for (const char *at = json.ptr; removed == 0 && (at = strchr(at, '"'));) {
    const char *start = ++at;
    while (*at != '"') at += *at == '\\' ? 2 : 1;
    const char *end = at++;
    if (at[strspn(at, " \t\r\n")] == ':') without_hidden(unescape(start, end, buffer), &removed);
  }
  return removed > 0;
}
