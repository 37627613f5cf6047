package conf

import (
	"encoding/json"
	"maps"
	"slices"
)

// encoded is a Conf on its way to another process. Outside has the variables of the sender's environment that the
// properties name.
type encoded struct {
	Properties []entry `json:"properties"`
	Outside    []entry `json:"outside,omitempty"`
}

// entry holds bytes, since JSON would damage a string that is not UTF-8.
type entry struct {
	Name  []byte `json:"name"`
	Value []byte `json:"value"`
	Rank  rank   `json:"rank,omitempty"`
}

// MarshalJSON writes every property, secrets included, so that another process reads and masks the same values
// whatever its own environment.
func (c *Conf) MarshalJSON() ([]byte, error) {
	used := map[string]string{}
	watched := &Conf{properties: c.properties, outside: func(name string) (string, bool) {
		value, ok := c.outside(name)
		if ok {
			used[name] = value
		}
		return value, ok
	}}
	var all encoded
	for _, name := range slices.Sorted(maps.Keys(c.properties)) {
		p := c.properties[name]
		expand(p.value, watched.variable)
		expand(p.value, watched.publicVariable)
		all.Properties = append(all.Properties, entry{[]byte(name), []byte(p.value), p.rank})
	}
	for _, name := range slices.Sorted(maps.Keys(used)) {
		all.Outside = append(all.Outside, entry{Name: []byte(name), Value: []byte(used[name])})
	}
	return json.Marshal(all)
}

// UnmarshalJSON makes c what MarshalJSON wrote.
func (c *Conf) UnmarshalJSON(data []byte) error {
	var all encoded
	if err := json.Unmarshal(data, &all); err != nil {
		return err
	}
	c.properties = make(map[string]property, len(all.Properties))
	for _, e := range all.Properties {
		c.properties[Current(string(e.Name))] = property{string(e.Value), e.Rank}
	}
	outside := make(map[string]string, len(all.Outside))
	for _, e := range all.Outside {
		outside[string(e.Name)] = string(e.Value)
	}
	c.outside = func(name string) (string, bool) {
		value, ok := outside[name]
		return value, ok
	}
	return nil
}

// GobEncode is MarshalJSON for encoding/gob.
func (c *Conf) GobEncode() ([]byte, error) { return c.MarshalJSON() }

// GobDecode is UnmarshalJSON for encoding/gob.
func (c *Conf) GobDecode(data []byte) error { return c.UnmarshalJSON(data) }
