package history

import (
	"slices"

	"kozo/internal/counter"
)

// FileSystemGroup is Hadoop's group for bytes read and written. With the task and job groups it is built in:
// exempt from Hadoop's limit on counters, and printed first.
const FileSystemGroup = "org.apache.hadoop.mapreduce.FileSystemCounter"

// BuiltIn reports whether Hadoop treats a counter group as its own.
func BuiltIn(group string) bool {
	return group == counter.MapInputRecords.Group || group == counter.LaunchedMaps.Group || group == FileSystemGroup
}

// modernGroup gives the name that a group has had since Hadoop 0.23.
func modernGroup(name string) string {
	switch name {
	case "org.apache.hadoop.mapred.Task$Counter":
		return counter.MapInputRecords.Group
	case "org.apache.hadoop.mapred.JobInProgress$Counter":
		return counter.LaunchedMaps.Group
	case "FileSystemCounters":
		return FileSystemGroup
	case "org.apache.hadoop.mapred.FileInputFormat$Counter", "org.apache.hadoop.mapreduce.lib.input.FileInputFormat$Counter":
		return counter.BytesRead.Group
	case "org.apache.hadoop.mapred.FileOutputFormat$Counter", "org.apache.hadoop.mapreduce.lib.output.FileOutputFormat$Counter":
		return counter.BytesWritten.Group
	}
	return name
}

type counterName struct {
	counter.Key
	groupLabel, label string
}

// Counters is a read-only set of counters, under the group names of today's Hadoop whatever wrote them.
// A job's attempts share their lists of names, so a counter costs eight bytes.
type Counters struct {
	names  []*counterName
	values []int64
}

// Len is the number of counters.
func (c Counters) Len() int { return len(c.values) }

// Get returns a counter's value. A counter that is absent is unknown rather than 0. Old group names work too.
func (c Counters) Get(key counter.Key) (value int64, ok bool) {
	key.Group = modernGroup(key.Group)
	for i, name := range c.names {
		if name.Name == key.Name && name.Group == key.Group {
			return c.values[i], true
		}
	}
	return 0, false
}

// Set copies the counters into a map.
func (c Counters) Set() counter.Set {
	set := make(counter.Set, len(c.names))
	for i, name := range c.names {
		set[name.Key] = c.values[i]
	}
	return set
}

// Groups lists the counters with the labels, and in the order, that the history gave them.
func (c Counters) Groups() []counter.Group {
	var groups []counter.Group
	places := map[string]int{}
	for i, name := range c.names {
		place, ok := places[name.Group]
		if !ok {
			place, places[name.Group] = len(groups), len(groups)
			groups = append(groups, counter.Group{Name: name.Group, Label: name.groupLabel})
		}
		groups[place].Counters = append(groups[place].Counters,
			counter.Counter{Name: name.Name, Label: name.label, Value: c.values[i]})
	}
	return groups
}

func countersOf(set counter.Set) Counters {
	var c Counters
	for _, group := range set.Groups() {
		for _, count := range group.Counters {
			c.names = append(c.names, &counterName{counter.Key{Group: group.Name, Name: count.Name}, group.Label, count.Label})
			c.values = append(c.values, count.Value)
		}
	}
	return c
}

func (c Counters) equal(other Counters) bool {
	return slices.Equal(c.values, other.values) && slices.Equal(c.names, other.names)
}

// adder sums sets of counters.
type adder struct {
	total  Counters
	places map[counter.Key]int
	// names is the list of the latest set, and at is where each of those is in total.
	names []*counterName
	at    []int
}

func (a *adder) add(c Counters) {
	if !slices.Equal(a.names, c.names) {
		a.names, a.at = c.names, a.at[:0]
		for _, name := range c.names {
			a.at = append(a.at, a.place(name))
		}
	}
	for i, value := range c.values {
		a.total.values[a.at[i]] += value
	}
}

func (a *adder) place(name *counterName) int {
	place, ok := a.places[name.Key]
	if !ok {
		if a.places == nil {
			a.places = map[counter.Key]int{}
		}
		place, a.places[name.Key] = a.total.Len(), a.total.Len()
		a.total = Counters{append(a.total.names, name), append(a.total.values, 0)}
	}
	return place
}
