// Write a Hookcell interceptor in C: define hc_configure and hc_intercept.
//
// Memory: never free or change what this API returns. What you get in hc_intercept lasts until
// it returns; what you get in hc_configure lasts for good.
//
// Strings: each hc_str parameter also takes a C string. All text must be UTF-8.
#ifndef HOOKCELL_H
#define HOOKCELL_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

// Text with its length, since it may hold NUL. `ptr` is NULL if the value is absent. What this API
// returns also has a NUL after its last byte.
typedef struct {
  const char *ptr;
  size_t len;
} hc_str;

typedef struct {
  const hc_str *items;
  size_t len;
} hc_list;

// A string of the context, and where it is.
typedef struct {
  hc_str pointer;
  hc_str text;
} hc_entry;

typedef struct {
  const hc_entry *items;
  size_t len;
} hc_entries;

typedef enum {
  HC_AGENT_STARTUP = 1 << 0,
  HC_INPUT = 1 << 1,
  HC_PRE_MODEL_CALL = 1 << 2,
  HC_POST_MODEL_CALL = 1 << 3,
  HC_PRE_TOOL_CALL = 1 << 4,
  HC_POST_TOOL_CALL = 1 << 5,
  HC_OUTPUT = 1 << 6,
  HC_AGENT_SHUTDOWN = 1 << 7,
} hc_point;

// A need that is not granted stops the load. A use that is not declared fails the call.
enum { HC_NEED_STATE = 1 << 0, HC_NEED_FILES = 1 << 1, HC_NEED_TRANSFORM = 1 << 2 };

typedef struct {
  const char *name; // The one in plugin.toml, unless you set it.
  const char *version;
  unsigned points; // hc_point values joined by `|`. All of them, unless you set it.
  unsigned needs;  // HC_NEED_ values joined by `|`.
} hc_description;

typedef struct {
  hc_point point;
  hc_str session_id;
  uint64_t sequence;
  hc_str tool; // Present at HC_PRE_TOOL_CALL and HC_POST_TOOL_CALL.
} hc_call;

typedef struct hc_verdict hc_verdict;

// You define these two.

// Runs once in each store. Returns NULL, or what is wrong with the settings, which stops the load.
const char *hc_configure(hc_description *description);
// Returns the verdict. NULL fails the call.
hc_verdict *hc_intercept(const hc_call *call);

// The context. Pointers are RFC 6901, as in "/target/command"; a malformed one fails the call.

// The value as JSON text.
hc_str hc_raw(hc_str pointer);
// The decoded string. Absent if the value is absent or no string.
hc_str hc_text(hc_str pointer);
// The pointers of an object's members or an array's items, in document order.
hc_list hc_children(hc_str pointer);
// Every string value at or below the pointer, in document order.
hc_entries hc_strings(hc_str pointer);
// The labels of this session's earlier actions that proceeded.
hc_list hc_labels(void);

// The settings, read like the context.

hc_str hc_setting_raw(hc_str pointer);
hc_str hc_setting_text(hc_str pointer);
hc_list hc_setting_children(hc_str pointer);
// Reads a list of strings. An absent setting leaves `list` as it is; another type returns false.
bool hc_setting_list(hc_str pointer, hc_list *list);
// An error for hc_configure if a setting is none of the space-separated `names`, else NULL.
const char *hc_unknown_setting(const char *names);

// Verdicts. Reasons, messages, labels and evidence reach the audit log: keep payload out of them.

hc_verdict *hc_allow(void);
hc_verdict *hc_deny(hc_str reason);
// A deny that a person may lift. They are shown `details`, a JSON object, which may be NULL.
hc_verdict *hc_escalate(hc_str reason, hc_str details);
// Replaces the value at `path`: "$target", then `.name`, `["name"]` or `[0]` steps.
hc_verdict *hc_transform(hc_str path, hc_str json);
// Shows `rewrite` each string in the target; it answers with new text, the same text or HC_NONE.
// Returns the transform that puts the answers in place, or NULL if nothing changed.
hc_verdict *hc_rewrite_strings(hc_str (*rewrite)(hc_entry string, void *data), void *data);

// Each copies its text into the verdict, and returns the verdict.
hc_verdict *hc_with_reason(hc_verdict *verdict, hc_str reason);
hc_verdict *hc_with_message(hc_verdict *verdict, hc_str message);
hc_verdict *hc_with_warning(hc_verdict *verdict, hc_str reason, hc_str message);
hc_verdict *hc_with_label(hc_verdict *verdict, hc_str label);
hc_verdict *hc_with_evidence(hc_verdict *verdict, hc_str json);

// State, during hc_intercept. A `ttl_ms` of HC_FOREVER never expires.

typedef enum { HC_SESSION, HC_GLOBAL } hc_scope;
#define HC_FOREVER UINT64_MAX

hc_str hc_state_get(hc_scope scope, hc_str key);
// Adds to a counter, which starts at 0, and returns the sum. Its time runs from its creation.
int64_t hc_state_increment(hc_scope scope, hc_str key, int64_t by, uint64_t ttl_ms);
// Stores `value` if the key holds `expected`, and says whether it did. NULL is an absent key.
bool hc_state_compare_and_swap(hc_scope scope, hc_str key, hc_str expected, hc_str value,
                               uint64_t ttl_ms);

// Files in the directory that the operator granted.

typedef enum { HC_FILE_OK, HC_FILE_NOT_FOUND, HC_FILE_REFUSED, HC_FILE_TOO_LARGE } hc_file_status;

hc_file_status hc_read_file(hc_str path, hc_str *bytes);

// The debug log, which never enters a record. printf and assert write there too.

void hc_log(hc_str message);
// Logs the message, and fails the call with a stack trace.
_Noreturn void hc_fail(hc_str message);

// Text and memory.

#define HC_NONE ((hc_str){NULL, 0})

// Zeroed memory, which lasts as long as anything else from this API.
void *hc_alloc(size_t size);
// As sprintf. Its `%s` stops at a NUL: use hc_concat for text from the context.
__attribute__((format(printf, 1, 2))) hc_str hc_format(const char *format, ...);
hc_str hc_concat(hc_str first, hc_str second);
// Absent equals only absent.
bool hc_equal(hc_str first, hc_str second);
bool hc_contains(hc_list list, hc_str text);
// The text as a JSON string.
hc_str hc_quote(hc_str text);
// Reads the JSON number that hc_raw or hc_setting_raw returned. Anything else returns false.
bool hc_number(hc_str json, double *number);

// What lets a C string stand for an hc_str.

static inline hc_str hc_from_str(hc_str text) { return text; }
static inline hc_str hc_from_chars(const char *text) {
  return (hc_str){text, text ? __builtin_strlen(text) : 0};
}
#define HC_STR(text) _Generic((text), hc_str: hc_from_str, default: hc_from_chars)(text)

#define hc_raw(pointer) hc_raw(HC_STR(pointer))
#define hc_text(pointer) hc_text(HC_STR(pointer))
#define hc_children(pointer) hc_children(HC_STR(pointer))
#define hc_strings(pointer) hc_strings(HC_STR(pointer))
#define hc_setting_raw(pointer) hc_setting_raw(HC_STR(pointer))
#define hc_setting_text(pointer) hc_setting_text(HC_STR(pointer))
#define hc_setting_children(pointer) hc_setting_children(HC_STR(pointer))
#define hc_setting_list(pointer, list) hc_setting_list(HC_STR(pointer), list)
#define hc_deny(reason) hc_deny(HC_STR(reason))
#define hc_escalate(reason, details) hc_escalate(HC_STR(reason), HC_STR(details))
#define hc_transform(path, json) hc_transform(HC_STR(path), HC_STR(json))
#define hc_with_reason(verdict, reason) hc_with_reason(verdict, HC_STR(reason))
#define hc_with_message(verdict, message) hc_with_message(verdict, HC_STR(message))
#define hc_with_warning(verdict, reason, message)                                                  \
  hc_with_warning(verdict, HC_STR(reason), HC_STR(message))
#define hc_with_label(verdict, label) hc_with_label(verdict, HC_STR(label))
#define hc_with_evidence(verdict, json) hc_with_evidence(verdict, HC_STR(json))
#define hc_state_get(scope, key) hc_state_get(scope, HC_STR(key))
#define hc_state_increment(scope, key, by, ttl_ms)                                                 \
  hc_state_increment(scope, HC_STR(key), by, ttl_ms)
#define hc_state_compare_and_swap(scope, key, expected, value, ttl_ms)                             \
  hc_state_compare_and_swap(scope, HC_STR(key), HC_STR(expected), HC_STR(value), ttl_ms)
#define hc_read_file(path, bytes) hc_read_file(HC_STR(path), bytes)
#define hc_log(message) hc_log(HC_STR(message))
#define hc_fail(message) hc_fail(HC_STR(message))
#define hc_concat(first, second) hc_concat(HC_STR(first), HC_STR(second))
#define hc_equal(first, second) hc_equal(HC_STR(first), HC_STR(second))
#define hc_contains(list, text) hc_contains(list, HC_STR(text))
#define hc_quote(text) hc_quote(HC_STR(text))
#define hc_number(json, number) hc_number(HC_STR(json), number)

#endif
