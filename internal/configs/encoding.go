package configs

import (
	"bytes"
	"compress/gzip"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"sync"

	jsonpatch "github.com/evanphx/json-patch/v5"

	"github.com/aksflow/aksflow/api"
	"github.com/aksflow/aksflow/internal/failure"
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

// stored is a record as it was read. The zero value is none.
type stored struct {
	whole []byte
	// known returns the JSON of the fields that this release has. Only a write needs it.
	known func() ([]byte, error)
}

func newStored(whole []byte) stored {
	return stored{whole: whole, known: sync.OnceValues(func() ([]byte, error) {
		var record api.Record
		if err := json.Unmarshal(whole, &record); err != nil {
			return nil, err
		}
		return json.Marshal(record)
	})}
}

// decode returns a refusal for a newer format, and any other error for damage.
func decode(data []byte) (api.Record, stored, error) {
	// Nearly every record is of this format, and each event of a config has it decoded.
	var usual api.Record
	if json.Unmarshal(data, &usual) == nil && usual.Version == api.RecordVersion {
		return usual, newStored(data), nil
	}
	var header envelope
	var err error
	if json.Unmarshal(data, &header) == nil && header.Version == packedVersion && header.Gzip != nil {
		data, err = unpack(header.Gzip)
		if err != nil {
			return api.Record{}, stored{}, err
		}
		err = json.Unmarshal(data, &header)
	}
	// The version comes first, since a newer record need not fit our types.
	if err == nil && header.Version > api.RecordVersion {
		return api.Record{}, stored{}, failure.Refused("the annotation %s has format %d, and this aksflow reads up to "+
			"%d. Nothing is changed until a newer aksflow runs",
			api.AnnotationRecord, header.Version, api.RecordVersion)
	}
	var record api.Record
	err = json.Unmarshal(data, &record)
	return record, newStored(data), err
}

// withUnknown adds to a record's JSON the fields that only a newer release knows.
func (s stored) withUnknown(data []byte) ([]byte, error) {
	if s.whole == nil {
		return data, nil
	}
	known, err := s.known()
	if err != nil || bytes.Equal(known, s.whole) {
		return data, err
	}
	changes, err := jsonpatch.CreateMergePatch(known, data)
	if err != nil {
		return nil, err
	}
	return jsonpatch.MergePatch(s.whole, changes)
}

// encode returns the annotation for a record's JSON. It is compressed if it is large, or larger than room.
func (s stored) encode(data []byte, room int) (string, error) {
	data, err := s.withUnknown(data)
	if err != nil {
		return "", err
	}
	if len(data) <= min(packAbove, room) {
		return string(data), nil
	}
	var packed bytes.Buffer
	writer := gzip.NewWriter(&packed)
	_, err = writer.Write(data)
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
