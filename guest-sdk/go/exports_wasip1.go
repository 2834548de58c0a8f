package hookcell

import "unsafe"

// The exports of wit/interceptor.wit. Arguments arrive in scratch memory. A result stays there
// until the next call has read its arguments, so there is nothing to free after a return.

type wireDescription struct {
	name, version, points span
	needs                 Needs
}

type wireVerdict struct {
	decision        uint8
	payload         [2]span
	reason, message optionalSpan
	warnings        span
	evidence        optionalSpan
	labels          span
}

//go:wasmexport configure
func exportConfigure(address, length uint32) uint32 {
	settings := Settings(span{address, length}.text())
	release()
	d, err := configure(settings)
	return respond(err, func() wireDescription {
		points := lower(d.Points, func(point Point) Point { return point })
		return wireDescription{lowerText(d.Name), lowerText(d.Version), points, d.Needs}
	})
}

//go:wasmexport intercept
func exportIntercept(point, session, sessionLength uint32, sequence uint64, hasTool bool, tool, toolLength uint32) uint32 {
	scratch.Lock()
	context := &Context{Point: Point(point), SessionID: span{session, sessionLength}.text(), Sequence: sequence}
	context.Tool, _ = optionalSpan{hasTool, span{tool, toolLength}}.text()
	release()
	scratch.Unlock()
	verdict, err := intercept(context)
	return respond(err, verdict.lower)
}

func (v Verdict) lower() wireVerdict {
	payload := [2]span{lowerText(v.json)}
	if v.decision == transform {
		payload = [2]span{lowerText(v.path), payload[0]}
	}
	return wireVerdict{
		decision: uint8(v.decision - allow),
		payload:  payload,
		reason:   lowerUnlessEmpty(v.reason),
		message:  lowerUnlessEmpty(v.message),
		warnings: lower(v.warnings, func(w warning) [2]optionalSpan {
			return [2]optionalSpan{lowerUnlessEmpty(w.reason), lowerUnlessEmpty(w.message)}
		}),
		evidence: lowerUnlessEmpty(v.evidence),
		labels:   lower(v.labels, lowerText),
	}
}

// respond returns the address of a result<T, string>.
func respond[T any](err error, value func() T) uint32 {
	scratch.Lock()
	defer scratch.Unlock()
	type outcome struct {
		failed  bool
		payload T
	}
	address := allocate(uint32(unsafe.Sizeof(outcome{})), 4)
	result := (*outcome)(at(address))
	if result.failed = err != nil; result.failed {
		*(*span)(unsafe.Pointer(&result.payload)) = lowerText(valid(err.Error()))
	} else {
		result.payload = value()
	}
	return address
}
