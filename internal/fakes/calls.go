package fakes

import "slices"

// Op is a kind of call to a service's API.
type Op string

// The kinds of call.
const (
	Create Op = "create"
	List   Op = "list"
	Read   Op = "read"
	Delete Op = "delete"
)

// Writes reports whether a call of this kind changes timers.
func (op Op) Writes() bool {
	return op == Create || op == Delete
}

// Call is one well-formed request to a service's API.
type Call struct {
	Op    Op
	Timer string // empty for a listing

	Continued bool // a listing's second or later page
	Applied   bool // a write that has taken effect and is not answered yet
}

// Fault is a way for a call to fail. Each service words it as the real one does.
type Fault int

// The faults.
const (
	None            Fault = iota
	Unauthenticated       // wrong credentials
	Denied                // a missing permission
	Quota                 // too many timers
	Throttled             // too many calls
	Outage                // the service is down; the GCP provider tries twice

	exists
	missing
)

// Intercept has hook called before every call, and again, with Applied set,
// between a write's effect and its answer. A fault that it returns fails the
// call: the first time nothing is changed, and the second only the answer is
// lost. The hook runs on the fake's goroutines, and may block, use the Cloud or
// kill the caller. It replaces any earlier hook; nil removes that.
func (c *Cloud) Intercept(hook func(Call) Fault) {
	c.mu.Lock()
	defer c.mu.Unlock()
	c.intercept = hook
}

// Fail makes every call of the given kinds fail, or of any kind if none is
// given, until Fail(None). It replaces the hook of [Cloud.Intercept].
func (c *Cloud) Fail(fault Fault, ops ...Op) {
	c.Intercept(func(call Call) Fault {
		if len(ops) == 0 || slices.Contains(ops, call.Op) {
			return fault
		}
		return None
	})
}

// Calls returns every call so far, failed ones included.
func (c *Cloud) Calls() []Call {
	c.mu.Lock()
	defer c.mu.Unlock()
	return slices.Clone(c.calls)
}

// Writes counts the calls to create or delete a timer, failed ones included.
func (c *Cloud) Writes() int {
	return len(slices.DeleteFunc(c.Calls(), func(call Call) bool { return !call.Op.Writes() }))
}

// serve records a call and, unless the hook fails it, applies it under the lock.
func (c *Cloud) serve(call Call, apply func() Fault) Fault {
	c.mu.Lock()
	c.calls = append(c.calls, call)
	hook := c.intercept
	c.mu.Unlock()
	if hook == nil {
		hook = func(Call) Fault { return None }
	}
	if fault := hook(call); fault != None {
		return fault
	}
	c.mu.Lock()
	fault := apply()
	c.mu.Unlock()
	if fault != None || !call.Op.Writes() {
		return fault
	}
	call.Applied = true
	return hook(call)
}
