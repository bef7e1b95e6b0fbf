package configs

import (
	"bytes"
	"compress/gzip"
	"encoding/json"
	"errors"
	"fmt"
	"io"

	jsonpatch "github.com/evanphx/json-patch/v5"

	"github.com/aksflow/aksflow/api"
	"github.com/aksflow/aksflow/internal/plan"
)

const (
	// packedVersion is the format that wraps another in gzip. The next format of the record itself is 3.
	packedVersion = 2
	// packAbove leaves room for the copy of the spec that kubectl apply keeps among the annotations.
	packAbove = 64 << 10
	// maxUnpacked is well over two specs of the largest size that Kubernetes stores.
	maxUnpacked = 8 << 20
)

// envelope is what every format has. A release that does not know the version reads no further.
type envelope struct {
	Version int    `json:"version"`
	Gzip    []byte `json:"gzip,omitempty"`
}

// stored is a record as it was read.
type stored struct {
	// known is the JSON of the fields that this release has.
	known []byte
	// whole is set only if a newer release has added others.
	whole []byte
}

// decode returns a refusal for a newer format, and any other error for damage.
func decode(data []byte) (record api.Record, s stored, err error) {
	var header envelope
	if json.Unmarshal(data, &header) == nil && header.Version == packedVersion && header.Gzip != nil {
		if data, err = unpack(header.Gzip); err != nil {
			return record, s, err
		}
		err = json.Unmarshal(data, &header)
	}
	// The version comes first, since a newer record need not fit our types.
	if err == nil && header.Version > api.RecordVersion {
		return record, s, plan.Refused("the annotation %s has format %d, and this aksflow reads up to %d. Nothing is changed until a newer aksflow runs",
			api.AnnotationRecord, header.Version, api.RecordVersion)
	}
	if err := json.Unmarshal(data, &record); err != nil {
		return record, s, err
	}
	if s.known, err = json.Marshal(record); !bytes.Equal(s.known, data) {
		s.whole = data
	}
	return record, s, err
}

// encode returns the annotation for a record's JSON, with the fields that only a
// newer release knows. It is compressed if it is large, or larger than room.
func (s stored) encode(data []byte, room int) (string, error) {
	if s.whole != nil {
		changes, err := jsonpatch.CreateMergePatch(s.known, data)
		if err == nil {
			data, err = jsonpatch.MergePatch(s.whole, changes)
		}
		if err != nil {
			return "", err
		}
	}
	if len(data) <= min(packAbove, room) {
		return string(data), nil
	}
	var packed bytes.Buffer
	writer := gzip.NewWriter(&packed)
	_, err := writer.Write(data)
	if err := errors.Join(err, writer.Close()); err != nil {
		return "", err
	}
	data, err = json.Marshal(envelope{packedVersion, packed.Bytes()})
	return string(data), err
}

func unpack(packed []byte) ([]byte, error) {
	reader, err := gzip.NewReader(bytes.NewReader(packed))
	if err != nil {
		return nil, err
	}
	data, err := io.ReadAll(io.LimitReader(reader, maxUnpacked+1))
	if len(data) > maxUnpacked {
		return nil, fmt.Errorf("it unpacks to over %d MiB", maxUnpacked>>20)
	}
	return data, err
}
