// Reading the context and the settings.

#include <string.h>

#include "internal.h"

typedef enum { RAW, TEXT, CHILDREN, STRINGS } read_kind;

// A call's context never changes, so a large read is made once and then shared. Otherwise a loop
// that reads it again and again would keep every copy until the call ends.
typedef struct large_read {
  struct large_read *next;
  read_kind kind;
  hc_str pointer;
  const void *items;
  size_t len;
} large_read;

// Few reads of this size fit in memory, which keeps the list short enough to search.
enum { LARGE_BYTES = 64 * 1024 };

static large_read *large_reads;

void hc_forget_reads(void) { large_reads = NULL; }

static const large_read *recall(read_kind kind, hc_str pointer) {
  const large_read *read = large_reads;
  while (read && !(read->kind == kind && hc_equal(read->pointer, pointer))) read = read->next;
  return read;
}

static void remember(read_kind kind, hc_str pointer, const void *items, size_t len, size_t bytes) {
  if (bytes < LARGE_BYTES) return;
  large_read *read = hc_alloc(sizeof *read);
  *read = (large_read){large_reads, kind, hc_concat(pointer, ""), items, len};
  large_reads = read;
}

// An absent pointer would otherwise read as "", the whole document.
static interceptor_string_t lend_pointer(hc_str pointer) {
  if (!pointer.ptr) hc_fail("the JSON pointer is NULL");
  return hc_lend(pointer);
}

static hc_list adopt_list(interceptor_list_string_t list) {
  hc_str *items = hc_alloc(list.len * sizeof *items);
  for (size_t i = 0; i < list.len; i++) items[i] = hc_adopt(list.ptr[i]);
  if (list.len) hc_own(list.ptr);
  return (hc_list){items, list.len};
}

hc_str(hc_raw)(hc_str pointer) {
  const large_read *read = recall(RAW, pointer);
  if (read) return (hc_str){read->items, read->len};
  interceptor_string_t lent = lend_pointer(pointer);
  hookcell_interceptor_context_option_json_t found;
  hookcell_interceptor_context_get(&lent, &found);
  hc_str json = HC_ADOPT_OPTION(found);
  remember(RAW, pointer, json.ptr, json.len, json.len);
  return json;
}

hc_str(hc_text)(hc_str pointer) {
  const large_read *read = recall(TEXT, pointer);
  if (read) return (hc_str){read->items, read->len};
  interceptor_string_t lent = lend_pointer(pointer);
  interceptor_option_string_t found;
  hookcell_interceptor_context_get_text(&lent, &found);
  hc_str text = HC_ADOPT_OPTION(found);
  remember(TEXT, pointer, text.ptr, text.len, text.len);
  return text;
}

hc_list(hc_children)(hc_str pointer) {
  const large_read *read = recall(CHILDREN, pointer);
  if (read) return (hc_list){read->items, read->len};
  interceptor_string_t lent = lend_pointer(pointer);
  interceptor_list_string_t found;
  hookcell_interceptor_context_children(&lent, &found);
  hc_list list = adopt_list(found);
  size_t bytes = list.len * sizeof *list.items;
  for (size_t i = 0; i < list.len; i++) bytes += list.items[i].len;
  remember(CHILDREN, pointer, list.items, list.len, bytes);
  return list;
}

hc_entries(hc_strings)(hc_str pointer) {
  const large_read *read = recall(STRINGS, pointer);
  if (read) return (hc_entries){read->items, read->len};
  interceptor_string_t lent = lend_pointer(pointer);
  interceptor_list_tuple2_string_string_t found;
  hookcell_interceptor_context_strings(&lent, &found);
  size_t bytes = found.len * sizeof(hc_entry);
  hc_entry *items = hc_alloc(bytes);
  for (size_t i = 0; i < found.len; i++) {
    items[i] = (hc_entry){hc_adopt(found.ptr[i].f0), hc_adopt(found.ptr[i].f1)};
    bytes += items[i].pointer.len + items[i].text.len;
  }
  if (found.len) hc_own(found.ptr);
  remember(STRINGS, pointer, items, found.len, bytes);
  return (hc_entries){items, found.len};
}

hc_list hc_labels(void) {
  hc_entries found = hc_strings("/extensions/hookcell/source_labels");
  hc_str *labels = hc_alloc(found.len * sizeof *labels);
  for (size_t i = 0; i < found.len; i++) labels[i] = found.items[i].text;
  return (hc_list){labels, found.len};
}

hc_str(hc_setting_raw)(hc_str pointer) {
  interceptor_string_t lent = lend_pointer(pointer);
  hookcell_interceptor_settings_option_json_t found;
  hookcell_interceptor_settings_get(&lent, &found);
  return HC_ADOPT_OPTION(found);
}

hc_str(hc_setting_text)(hc_str pointer) {
  interceptor_string_t lent = lend_pointer(pointer);
  interceptor_option_string_t found;
  hookcell_interceptor_settings_get_text(&lent, &found);
  return HC_ADOPT_OPTION(found);
}

hc_list(hc_setting_children)(hc_str pointer) {
  interceptor_string_t lent = lend_pointer(pointer);
  interceptor_list_string_t found;
  hookcell_interceptor_settings_children(&lent, &found);
  return adopt_list(found);
}

bool(hc_setting_list)(hc_str pointer, hc_list *list) {
  hc_str json = hc_setting_raw(pointer);
  if (!json.ptr) return true;
  if (json.ptr[0] != '[') return false;
  hc_list children = hc_setting_children(pointer);
  hc_str *items = hc_alloc(children.len * sizeof *items);
  for (size_t i = 0; i < children.len; i++) {
    items[i] = hc_setting_text(children.items[i]);
    if (!items[i].ptr) return false;
  }
  *list = (hc_list){items, children.len};
  return true;
}

static bool has_word(const char *words, hc_str word) {
  while (*(words += strspn(words, " "))) {
    hc_str next = {words, strcspn(words, " ")};
    if (hc_equal(next, word)) return true;
    words += next.len;
  }
  return false;
}

const char *hc_unknown_setting(const char *names) {
  hc_list settings = hc_setting_children("");
  for (size_t i = 0; i < settings.len; i++) {
    hc_str name = {settings.items[i].ptr + 1, settings.items[i].len - 1};
    if (!has_word(names, name)) {
      return hc_format("unknown setting `%s`; it takes: %s", name.ptr, *names ? names : "none").ptr;
    }
  }
  return NULL;
}
