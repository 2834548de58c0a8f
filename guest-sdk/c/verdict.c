// Building verdicts.

#include "internal.h"

// A warning or, with no message, a label.
typedef struct note {
  struct note *earlier;
  hc_str text, message;
} note;

typedef struct {
  note *last;
  size_t len;
} notes;

struct hc_verdict {
  uint8_t decision;
  hc_str path, json, reason, message, evidence;
  notes warnings, labels;
};

// The author's text may be on the stack, which is gone when the verdict is read.
static hc_str copy(hc_str text) { return text.ptr ? hc_concat(text, "") : HC_NONE; }

static hc_verdict *decide(uint8_t decision, hc_str path, hc_str json) {
  hc_verdict *verdict = hc_alloc(sizeof *verdict);
  *verdict = (hc_verdict){.decision = decision, .path = path, .json = json};
  return verdict;
}

// Wasm does not trap on a NULL pointer.
static hc_verdict *checked(hc_verdict *verdict) {
  if (!verdict) hc_fail("the verdict is NULL");
  return verdict;
}

static void add(notes *list, hc_str text, hc_str message) {
  note *added = hc_alloc(sizeof *added);
  *added = (note){list->last, copy(text), copy(message)};
  *list = (notes){added, list->len + 1};
}

hc_verdict *hc_allow(void) {
  return decide(HOOKCELL_INTERCEPTOR_TYPES_DECISION_ALLOW, HC_NONE, HC_NONE);
}

hc_verdict *(hc_deny)(hc_str reason) {
  return hc_with_reason(decide(HOOKCELL_INTERCEPTOR_TYPES_DECISION_DENY, HC_NONE, HC_NONE), reason);
}

hc_verdict *(hc_escalate)(hc_str reason, hc_str details) {
  hc_str json = details.ptr ? copy(details) : HC_STR("{}");
  return hc_with_reason(decide(HOOKCELL_INTERCEPTOR_TYPES_DECISION_ESCALATE, HC_NONE, json),
                        reason);
}

hc_verdict *(hc_transform)(hc_str path, hc_str json) {
  return decide(HOOKCELL_INTERCEPTOR_TYPES_DECISION_TRANSFORM, copy(path), copy(json));
}

hc_verdict *hc_rewrite_strings(hc_str (*rewrite)(hc_entry string, void *data), void *data) {
  hc_entries strings = hc_strings("/target");
  interceptor_list_tuple2_string_string_t changes = {hc_alloc(strings.len * sizeof *changes.ptr),
                                                     0};
  for (size_t i = 0; i < strings.len; i++) {
    hc_entry string = strings.items[i];
    hc_str text = rewrite(string, data);
    if (!text.ptr || hc_equal(text, string.text)) continue;
    changes.ptr[changes.len].f0 = hc_lend(string.pointer);
    changes.ptr[changes.len++].f1 = hc_lend(copy(text));
  }
  if (changes.len == 0) return NULL;
  hookcell_interceptor_context_rewrite_t built;
  hookcell_interceptor_context_replace_strings(&changes, &built);
  return decide(HOOKCELL_INTERCEPTOR_TYPES_DECISION_TRANSFORM, hc_adopt(built.path),
                hc_adopt(built.value));
}

hc_verdict *(hc_with_reason)(hc_verdict * verdict, hc_str reason) {
  checked(verdict)->reason = copy(reason);
  return verdict;
}

hc_verdict *(hc_with_message)(hc_verdict * verdict, hc_str message) {
  checked(verdict)->message = copy(message);
  return verdict;
}

hc_verdict *(hc_with_warning)(hc_verdict * verdict, hc_str reason, hc_str message) {
  add(&checked(verdict)->warnings, reason, message);
  return verdict;
}

hc_verdict *(hc_with_label)(hc_verdict * verdict, hc_str label) {
  add(&checked(verdict)->labels, label, HC_NONE);
  return verdict;
}

hc_verdict *(hc_with_evidence)(hc_verdict * verdict, hc_str json) {
  checked(verdict)->evidence = copy(json);
  return verdict;
}

static interceptor_option_string_t export_option(hc_str text) {
  return (interceptor_option_string_t){text.ptr != NULL, hc_export(text)};
}

// The bindings do not free an empty list.
static void *export_array(size_t len, size_t size) {
  return len ? hc_resize(NULL, len * size) : NULL;
}

hookcell_interceptor_types_verdict_t hc_export_verdict(const hc_verdict *verdict) {
  hookcell_interceptor_types_verdict_t out = {
      .decision.tag = verdict->decision,
      .reason = export_option(verdict->reason),
      .message = export_option(verdict->message),
      .evidence = {verdict->evidence.ptr != NULL, hc_export(verdict->evidence)},
  };
  if (verdict->decision == HOOKCELL_INTERCEPTOR_TYPES_DECISION_ESCALATE) {
    out.decision.val.escalate = hc_export(verdict->json);
  } else if (verdict->decision == HOOKCELL_INTERCEPTOR_TYPES_DECISION_TRANSFORM) {
    out.decision.val.transform.path = hc_export(verdict->path);
    out.decision.val.transform.value = hc_export(verdict->json);
  }

  size_t i = out.warnings.len = verdict->warnings.len;
  out.warnings.ptr = export_array(i, sizeof *out.warnings.ptr);
  for (const note *warning = verdict->warnings.last; warning; warning = warning->earlier) {
    out.warnings.ptr[--i] = (hookcell_interceptor_types_warning_t){export_option(warning->text),
                                                                   export_option(warning->message)};
  }
  i = out.labels.len = verdict->labels.len;
  out.labels.ptr = export_array(i, sizeof *out.labels.ptr);
  for (const note *label = verdict->labels.last; label; label = label->earlier) {
    out.labels.ptr[--i] = hc_export(label->text);
  }
  return out;
}
