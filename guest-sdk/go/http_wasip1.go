package hookcell

import (
	"errors"
	"unsafe"
)

// The imports of http.wit. The linker leaves them out of a plugin that does not call PostJSON.

//go:wasmimport wasi:http/types@0.2.0 [constructor]fields
func newFields() uint32

//go:wasmimport wasi:http/types@0.2.0 [method]fields.append
func fieldsAppend(self uint32, name, value string, result unsafe.Pointer)

//go:wasmimport wasi:http/types@0.2.0 [constructor]outgoing-request
func newRequest(fields uint32) uint32

//go:wasmimport wasi:http/types@0.2.0 [method]outgoing-request.set-method
func setMethod(self, method uint32, other string) (failed bool)

//go:wasmimport wasi:http/types@0.2.0 [method]outgoing-request.set-scheme
func setScheme(self uint32, some bool, scheme uint32, other string) (failed bool)

//go:wasmimport wasi:http/types@0.2.0 [method]outgoing-request.set-authority
func setAuthority(self uint32, some bool, authority string) (failed bool)

//go:wasmimport wasi:http/types@0.2.0 [method]outgoing-request.set-path-with-query
func setPath(self uint32, some bool, path string) (failed bool)

//go:wasmimport wasi:http/types@0.2.0 [method]outgoing-request.body
func requestBody(self uint32, result unsafe.Pointer)

//go:wasmimport wasi:http/outgoing-handler@0.2.0 handle
func handleRequest(request uint32, some bool, options uint32, result unsafe.Pointer)

//go:wasmimport wasi:http/types@0.2.0 [method]outgoing-body.write
func outgoingStream(self uint32, result unsafe.Pointer)

//go:wasmimport wasi:io/streams@0.2.0 [method]output-stream.blocking-write-and-flush
func streamWrite(self uint32, contents string, result unsafe.Pointer)

//go:wasmimport wasi:http/types@0.2.0 [static]outgoing-body.finish
func finishBody(self uint32, some bool, trailers uint32, result unsafe.Pointer)

//go:wasmimport wasi:http/types@0.2.0 [method]future-incoming-response.subscribe
func pendingSubscribe(self uint32) uint32

//go:wasmimport wasi:io/poll@0.2.0 [method]pollable.block
func pollableBlock(self uint32)

//go:wasmimport wasi:http/types@0.2.0 [method]future-incoming-response.get
func pendingGet(self uint32, result unsafe.Pointer)

//go:wasmimport wasi:http/types@0.2.0 [method]incoming-response.status
func responseStatus(self uint32) uint32

//go:wasmimport wasi:http/types@0.2.0 [method]incoming-response.consume
func responseBody(self uint32, result unsafe.Pointer)

//go:wasmimport wasi:http/types@0.2.0 [method]incoming-body.stream
func incomingStream(self uint32, result unsafe.Pointer)

//go:wasmimport wasi:io/streams@0.2.0 [method]input-stream.blocking-read
func streamRead(self uint32, length uint64, result unsafe.Pointer)

//go:wasmimport wasi:http/types@0.2.0 [resource-drop]fields
func dropFields(self uint32)

//go:wasmimport wasi:http/types@0.2.0 [resource-drop]outgoing-request
func dropOutgoingRequest(self uint32)

//go:wasmimport wasi:http/types@0.2.0 [resource-drop]outgoing-body
func dropOutgoingBody(self uint32)

//go:wasmimport wasi:http/types@0.2.0 [resource-drop]future-incoming-response
func dropFutureIncomingResponse(self uint32)

//go:wasmimport wasi:http/types@0.2.0 [resource-drop]incoming-response
func dropIncomingResponse(self uint32)

//go:wasmimport wasi:http/types@0.2.0 [resource-drop]incoming-body
func dropIncomingBody(self uint32)

//go:wasmimport wasi:io/streams@0.2.0 [resource-drop]output-stream
func dropOutputStream(self uint32)

//go:wasmimport wasi:io/streams@0.2.0 [resource-drop]input-stream
func dropInputStream(self uint32)

//go:wasmimport wasi:io/poll@0.2.0 [resource-drop]pollable
func dropPollable(self uint32)

const (
	methodPost   = 2
	schemeOther  = 2
	streamClosed = 1
	// The most that WASI takes in one blocking write.
	maxWrite = 4096
)

// An httpResult has room for any result of these imports, and their alignment.
type httpResult [7]uint64

// tag is the case of the variant, option or result at this offset. For a result, 0 is success.
func (r *httpResult) tag(offset int) uint8 { return *(*uint8)(unsafe.Add(unsafe.Pointer(r), offset)) }

func (r *httpResult) word(offset int) uint32 {
	return *(*uint32)(unsafe.Add(unsafe.Pointer(r), offset))
}

func resultOf(call func(result unsafe.Pointer)) *httpResult {
	kept := new(httpResult)
	receive(call, func(result *httpResult) { *kept = *result })
	return kept
}

// take gets a resource's body or stream, which fails only the second time.
func take(method func(uint32, unsafe.Pointer), self uint32) uint32 {
	return resultOf(func(result unsafe.Pointer) { method(self, result) }).word(4)
}

func hostPost(scheme, authority, path string, headers map[string]string, content string) (int, []byte, error) {
	fields := newFields()
	for name, value := range headers {
		if resultOf(func(result unsafe.Pointer) { fieldsAppend(fields, name, value, result) }).tag(0) != 0 {
			dropFields(fields)
			return 0, nil, errors.New("the request has a header that is not valid")
		}
	}
	request := newRequest(fields)
	if setMethod(request, methodPost, "") || setScheme(request, true, schemeOther, scheme) ||
		setAuthority(request, true, authority) || setPath(request, true, path) {
		dropOutgoingRequest(request)
		return 0, nil, errors.New("the request's URL is not valid")
	}
	body := take(requestBody, request)
	handled := resultOf(func(result unsafe.Pointer) { handleRequest(request, false, 0, result) })
	if handled.tag(0) != 0 {
		dropOutgoingBody(body)
		return 0, nil, errors.New("the request is not valid")
	}
	pending := handled.word(8)
	defer dropFutureIncomingResponse(pending)
	writeBody(body, content)

	ready := pendingSubscribe(pending)
	pollableBlock(ready)
	dropPollable(ready)
	// An option<result<result<incoming-response, error-code>>>, with 8 bytes for each tag.
	outcome := resultOf(func(result unsafe.Pointer) { pendingGet(pending, result) })
	if outcome.tag(16) != 0 {
		return 0, nil, errors.New("the request got no reply")
	}
	response := outcome.word(24)
	defer dropIncomingResponse(response)
	answer, err := readBody(take(responseBody, response))
	return int(responseStatus(response)), answer, err
}

// A write fails once the host has refused the request, which the response then tells.
func writeBody(body uint32, content string) {
	stream := take(outgoingStream, body)
	for start := 0; start < len(content); start += maxWrite {
		part := content[start:min(start+maxWrite, len(content))]
		if resultOf(func(result unsafe.Pointer) { streamWrite(stream, part, result) }).tag(0) != 0 {
			break
		}
	}
	dropOutputStream(stream)
	resultOf(func(result unsafe.Pointer) { finishBody(body, false, 0, result) })
}

func readBody(body uint32) (content []byte, err error) {
	defer dropIncomingBody(body)
	stream := take(incomingStream, body)
	defer dropInputStream(stream)
	for open := true; open; {
		receive(func(result unsafe.Pointer) { streamRead(stream, 1<<20, result) }, func(result *httpResult) {
			if open = result.tag(0) == 0; open {
				content = append(content, items[byte](span{result.word(4), result.word(8)})...)
			} else if result.tag(4) != streamClosed {
				err = errors.New("the reply's body broke off")
			}
		})
	}
	return content, err
}
