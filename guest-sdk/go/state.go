package hookcell

import "time"

// State holds values that outlast a store, private to the interceptor. It needs [NeedState]. A
// full quota, or a state store that cannot be reached, fails the call.
type State struct {
	global  bool
	expires bool
	ttlMs   uint64
}

// SessionState returns the interceptor's values for this session.
func (*Context) SessionState() State { return State{} }

// GlobalState returns the interceptor's values across sessions.
func (*Context) GlobalState() State { return State{global: true} }

// Expiring makes what is written through the result expire. A counter's time runs from its
// creation, so that it bounds a time window.
func (s State) Expiring(ttl time.Duration) State {
	s.expires, s.ttlMs = true, uint64(max(ttl.Milliseconds(), 0))
	return s
}

// Get returns the key's value.
func (s State) Get(key string) (value string, found bool) { return hostStateGet(s, key) }

// Increment atomically adds to a counter, which starts at 0, and returns the sum.
func (s State) Increment(key string, by int64) int64 { return hostIncrement(s, key, by) }

// CompareAndSwap stores value if the key holds expected, and says whether it did. Nil is an
// absent key.
func (s State) CompareAndSwap(key string, expected, value *string) bool {
	return hostCompareAndSwap(s, key, expected, value)
}

// Update atomically replaces the value, and returns the new one. Change runs again if an
// overlapping call wrote first.
func (s State) Update(key string, change func(old string, found bool) string) string {
	for {
		old, found := s.Get(key)
		var expected *string
		if found {
			expected = &old
		}
		if value := change(old, found); s.CompareAndSwap(key, expected, &value) {
			return value
		}
	}
}
