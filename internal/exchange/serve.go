package exchange

import (
	"bufio"
	"encoding/binary"
	"encoding/gob"
	"fmt"
	"net/http"
	"os"

	"kozo/internal/shuffle"
	"kozo/internal/task"
)

// request asks for a portion of a worker's outputs, leaving out the first Skip.
type request struct {
	Portion task.Portion
	Skip    uint
}

func (e *Exchange) serve(w http.ResponseWriter, r *http.Request) {
	var asked request
	if err := gob.NewDecoder(r.Body).Decode(&asked); err != nil || !e.serving.TryRLock() {
		w.WriteHeader(http.StatusBadRequest)
		return
	}
	defer e.serving.RUnlock()
	outputs := e.own()
	if asked.Skip >= uint(len(outputs)) {
		return
	}
	buffered := bufio.NewWriterSize(w, 16<<10)
	sender := shuffle.Sender{W: buffered, Packer: &e.packer}
	for _, o := range outputs[asked.Skip:] {
		if err := send(&sender, o, asked.Portion); err != nil {
			fmt.Fprintf(os.Stderr, "send the output of map %d to %s: %v\n", o.Map, r.RemoteAddr, err)
			panic(http.ErrAbortHandler) // so that the answer cannot be taken for a whole one
		}
	}
	_ = buffered.Flush() // it fails only if the connection has
}

func send(sender *shuffle.Sender, o output, portion task.Portion) error {
	o, err := o.portion(portion)
	if err != nil {
		return err
	}
	if err := binary.Write(sender.W, binary.LittleEndian, o.header); err != nil {
		return err
	}
	for _, run := range o.runs {
		if err := sender.Send(run); err != nil {
			return err
		}
	}
	return nil
}
