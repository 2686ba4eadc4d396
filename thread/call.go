package thread

// Call is a function that was submitted to a Pool or a Group.
type Call struct {
	done <-chan struct{}
	wait func() error
}

// Wait returns the function's error once it has run, or the reason why it never will. It may be
// called many times.
func (c *Call) Wait() error { return c.wait() }

// Done is closed once Wait would not block.
func (c *Call) Done() <-chan struct{} { return c.done }
