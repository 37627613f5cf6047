package history

import (
	"encoding/json"
	"errors"
	"fmt"
	"strings"
)

type avroKind uint8

const (
	avroFixed avroKind = iota // Also null, float and double.
	avroBoolean
	avroInteger // Also enum.
	avroText    // Also bytes.
	avroArray
	avroMap
	avroUnion
	avroRecord
)

// avroType is as much of a schema as decoding needs.
type avroType struct {
	kind avroKind
	size int
	// members are a record's fields, a union's branches, or the one type of an array's or a map's items.
	members []avroMember
	// shapes belongs to a record that holds counters.
	shapes *shapes
}

type avroMember struct {
	name  string
	field field
	*avroType
}

// namedTypes resolves a schema's references. A history has one namespace, so the last part of a name is enough.
type namedTypes map[string]*avroType

func parseSchema(line []byte) (*avroType, error) {
	var schema any
	if err := json.Unmarshal(line, &schema); err != nil {
		return nil, err
	}
	return namedTypes{
		"null": {kind: avroFixed}, "float": {kind: avroFixed, size: 4}, "double": {kind: avroFixed, size: 8},
		"boolean": {kind: avroBoolean}, "int": {kind: avroInteger}, "long": {kind: avroInteger},
		"string": {kind: avroText}, "bytes": {kind: avroText},
	}.parse(schema)
}

func (n namedTypes) parse(schema any) (*avroType, error) {
	switch schema := schema.(type) {
	case string:
		if known := n[shortName(schema)]; known != nil {
			return known, nil
		}
		return nil, fmt.Errorf("unknown type %q", schema)
	case []any:
		return n.withMembers(avroUnion, schema...)
	case map[string]any:
		return n.parseObject(schema)
	}
	return nil, errors.New("a type is missing")
}

func (n namedTypes) parseObject(schema map[string]any) (*avroType, error) {
	defined := &avroType{}
	name, _ := schema["name"].(string)
	switch kind, _ := schema["type"].(string); kind {
	case "array":
		return n.withMembers(avroArray, schema["items"])
	case "map":
		return n.withMembers(avroMap, schema["values"])
	case "enum":
		defined.kind = avroInteger
	case "fixed":
		size, _ := schema["size"].(float64)
		defined.size = int(min(max(size, 0), maxRecordBytes))
	case "record":
		defined.kind = avroRecord
	default:
		return n.parse(schema["type"])
	}
	n[shortName(name)] = defined
	fields, _ := schema["fields"].([]any)
	for _, declared := range fields {
		declared, _ := declared.(map[string]any)
		name, _ := declared["name"].(string)
		member, err := n.parse(declared["type"])
		if err != nil {
			return nil, err
		}
		defined.members = append(defined.members, avroMember{name, fieldNamed([]byte(name)), member})
	}
	return defined, nil
}

func (n namedTypes) withMembers(kind avroKind, schemas ...any) (*avroType, error) {
	outer := &avroType{kind: kind}
	for _, schema := range schemas {
		member, err := n.parse(schema)
		if err != nil {
			return nil, err
		}
		outer.members = append(outer.members, avroMember{avroType: member})
	}
	return outer, nil
}

func shortName(name string) string { return name[strings.LastIndexByte(name, '.')+1:] }
