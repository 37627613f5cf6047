// Package mailbox is a queue that never makes a sender wait, for messages whose number something else bounds.
package mailbox

import "sync"

// Box is safe for many senders and one receiver.
type Box[T any] struct {
	// Filled has a value whenever there may be something to take.
	Filled chan struct{}

	mu       sync.Mutex
	messages []T
}

// New returns an empty box.
func New[T any]() *Box[T] { return &Box[T]{Filled: make(chan struct{}, 1)} }

// Put adds a message.
func (b *Box[T]) Put(message T) {
	b.mu.Lock()
	b.messages = append(b.messages, message)
	b.mu.Unlock()
	select {
	case b.Filled <- struct{}{}:
	default:
	}
}

// Take empties the box, and returns its messages in order.
func (b *Box[T]) Take() []T {
	b.mu.Lock()
	defer b.mu.Unlock()
	messages := b.messages
	b.messages = nil
	return messages
}
