// Calls a service from `hc_intercept`. The operator must list its origin in `grant.http`.
//
// All of it is in this header, so that only a plugin that includes it imports wasi:http.
#ifndef HOOKCELL_HTTP_H
#define HOOKCELL_HTTP_H

#include <stdlib.h>
#include <string.h>

#include "hookcell.h"

// Posts JSON text, and returns the reply's status, or 0 if there is no reply. Check that it is 2xx.
// `reply` gets the body, which lasts until the call ends. A URL that is not valid fails the call.
static inline int hc_post_json(hc_str url, hc_str json, hc_str *reply);

// The rest is the imports of http.wit, in the component model's canonical ABI.

// Room for any of their results. A tag is one byte, and for a result 0 is success.
typedef union {
  uint8_t tags[56];
  uint32_t words[14];
  uint64_t alignment;
} hc_wasi_result;

#define HC_WASI(module, name) __attribute__((import_module(module "@0.2.0"), import_name(name)))
#define HC_WASI_HTTP(name) HC_WASI("wasi:http/types", name)
#define HC_WASI_STREAMS(name) HC_WASI("wasi:io/streams", name)

HC_WASI_HTTP("[constructor]fields") uint32_t hc_wasi_fields(void);
HC_WASI_HTTP("[method]fields.append")
void hc_wasi_append(uint32_t, const char *, size_t, const char *, size_t, hc_wasi_result *);
HC_WASI_HTTP("[constructor]outgoing-request") uint32_t hc_wasi_request(uint32_t);
HC_WASI_HTTP("[method]outgoing-request.set-method")
int hc_wasi_set_method(uint32_t, int, const char *, size_t);
HC_WASI_HTTP("[method]outgoing-request.set-scheme")
int hc_wasi_set_scheme(uint32_t, int, int, const char *, size_t);
HC_WASI_HTTP("[method]outgoing-request.set-authority")
int hc_wasi_set_authority(uint32_t, int, const char *, size_t);
HC_WASI_HTTP("[method]outgoing-request.set-path-with-query")
int hc_wasi_set_path(uint32_t, int, const char *, size_t);
HC_WASI_HTTP("[method]outgoing-request.body") void hc_wasi_request_body(uint32_t, hc_wasi_result *);
HC_WASI("wasi:http/outgoing-handler", "handle")
void hc_wasi_handle(uint32_t, int, uint32_t, hc_wasi_result *);
HC_WASI_HTTP("[method]outgoing-body.write") void hc_wasi_output(uint32_t, hc_wasi_result *);
HC_WASI_STREAMS("[method]output-stream.blocking-write-and-flush")
void hc_wasi_write(uint32_t, const char *, size_t, hc_wasi_result *);
HC_WASI_HTTP("[static]outgoing-body.finish")
void hc_wasi_finish(uint32_t, int, uint32_t, hc_wasi_result *);
HC_WASI_HTTP("[method]future-incoming-response.subscribe") uint32_t hc_wasi_subscribe(uint32_t);
HC_WASI("wasi:io/poll", "[method]pollable.block") void hc_wasi_block(uint32_t);
HC_WASI_HTTP("[method]future-incoming-response.get") void hc_wasi_get(uint32_t, hc_wasi_result *);
HC_WASI_HTTP("[method]incoming-response.status") int hc_wasi_status(uint32_t);
HC_WASI_HTTP("[method]incoming-response.consume") void hc_wasi_consume(uint32_t, hc_wasi_result *);
HC_WASI_HTTP("[method]incoming-body.stream") void hc_wasi_input(uint32_t, hc_wasi_result *);
HC_WASI_STREAMS("[method]input-stream.blocking-read")
void hc_wasi_read(uint32_t, uint64_t, hc_wasi_result *);
HC_WASI_STREAMS("[resource-drop]output-stream") void hc_wasi_drop_output(uint32_t);
HC_WASI_STREAMS("[resource-drop]input-stream") void hc_wasi_drop_input(uint32_t);
HC_WASI("wasi:io/poll", "[resource-drop]pollable") void hc_wasi_drop_pollable(uint32_t);
HC_WASI_HTTP("[resource-drop]future-incoming-response") void hc_wasi_drop_pending(uint32_t);
HC_WASI_HTTP("[resource-drop]incoming-response") void hc_wasi_drop_response(uint32_t);
HC_WASI_HTTP("[resource-drop]incoming-body") void hc_wasi_drop_body(uint32_t);

// Gets a resource's body or stream, which fails only the second time.
static inline uint32_t hc_wasi_take(void (*method)(uint32_t, hc_wasi_result *), uint32_t self) {
  hc_wasi_result result;
  method(self, &result);
  return result.words[1];
}

static inline uint32_t hc_wasi_new_post(hc_str url) {
  enum { METHOD_POST = 2, SCHEME_OTHER = 2 };
  const char *scheme = hc_format("%.*s", (int)url.len, url.ptr).ptr;
  const char *gap = strstr(scheme, "://");
  if (!gap) hc_fail("the request's URL has no scheme");
  const char *authority = gap + 3, *rest = authority + strcspn(authority, "/?#");
  hc_str path = hc_format("%s%.*s", *rest == '/' ? "" : "/", (int)strcspn(rest, "#"), rest);

  hc_wasi_result result;
  uint32_t fields = hc_wasi_fields();
  hc_str json = HC_STR("application/json"), names[] = {HC_STR("content-type"), HC_STR("accept")};
  for (int i = 0; i < 2; i++) {
    hc_wasi_append(fields, names[i].ptr, names[i].len, json.ptr, json.len, &result);
  }
  uint32_t request = hc_wasi_request(fields);
  if (hc_wasi_set_method(request, METHOD_POST, NULL, 0) ||
      hc_wasi_set_scheme(request, true, SCHEME_OTHER, scheme, gap - scheme) ||
      hc_wasi_set_authority(request, true, authority, rest - authority) ||
      hc_wasi_set_path(request, true, path.ptr, path.len)) {
    hc_fail("the request's URL is not valid");
  }
  return request;
}

// A write fails once the host has refused the request, which the response then tells.
static inline void hc_wasi_write_body(uint32_t body, hc_str content) {
  enum { MAX_WRITE = 4096 };
  hc_wasi_result result = {0};
  uint32_t stream = hc_wasi_take(hc_wasi_output, body);
  for (size_t start = 0; start < content.len && !result.tags[0]; start += MAX_WRITE) {
    size_t left = content.len - start;
    hc_wasi_write(stream, content.ptr + start, left < MAX_WRITE ? left : MAX_WRITE, &result);
  }
  hc_wasi_drop_output(stream);
  hc_wasi_finish(body, false, 0, &result);
}

static inline hc_str hc_wasi_read_body(uint32_t body) {
  enum { STREAM_CLOSED = 1 };
  hc_wasi_result result;
  hc_str content = HC_STR("");
  uint32_t stream = hc_wasi_take(hc_wasi_input, body);
  // The host has the whole reply by now, so the first read gets all of it.
  while (hc_wasi_read(stream, INT32_MAX, &result), !result.tags[0]) {
    char *part = (char *)(uintptr_t)result.words[1];
    if (result.words[2] == 0) continue;
    content = hc_concat(content, ((hc_str){part, result.words[2]}));
    free(part);
  }
  if (result.tags[4] != STREAM_CLOSED) hc_fail("the reply's body broke off");
  hc_wasi_drop_input(stream);
  hc_wasi_drop_body(body);
  return content;
}

static inline int hc_post_json(hc_str url, hc_str json, hc_str *reply) {
  hc_wasi_result result;
  uint32_t request = hc_wasi_new_post(url), body = hc_wasi_take(hc_wasi_request_body, request);
  hc_wasi_handle(request, false, 0, &result);
  if (result.tags[0]) hc_fail("the request is not valid");
  uint32_t pending = result.words[2];
  hc_wasi_write_body(body, json);

  uint32_t ready = hc_wasi_subscribe(pending);
  hc_wasi_block(ready);
  hc_wasi_drop_pollable(ready);
  // An option<result<result<incoming-response, error-code>>>, with 8 bytes for each tag.
  hc_wasi_get(pending, &result);
  hc_wasi_drop_pending(pending);
  *reply = HC_NONE;
  if (result.tags[16]) return 0;
  uint32_t response = result.words[6];
  int status = hc_wasi_status(response);
  *reply = hc_wasi_read_body(hc_wasi_take(hc_wasi_consume, response));
  hc_wasi_drop_response(response);
  return status;
}

#define hc_post_json(url, json, reply) hc_post_json(HC_STR(url), HC_STR(json), reply)

#endif
