package cshim

// #include "ts_step.h"
import "C"

// AndThen makes an operation the first part of a longer one. next gets its last reply, and the
// error that it was done with.
func (s Step) AndThen(next func(Reply, error) Step) Step { return s.chain(Reply{}, next) }

func (s Step) chain(last Reply, next func(Reply, error) Step) Step {
	if s.kind == C.TS_DONE {
		return next(last, s.err)
	}
	then := s.then
	s.then = func(r Reply) Step { return then(r).chain(r, next) }
	return s
}
