package dispatch

import (
	"brine/internal/value"
	"brine/jobs"
)

// withTrigger returns the first fields of a result's event: the schedule entry that started the job, if any.
func withTrigger(trigger *jobs.Trigger) *value.Map {
	data := value.NewMap()
	if trigger == nil || trigger.Startup {
		return data
	}
	if metadata, err := value.Unpack(trigger.Metadata); err == nil {
		data.Set("metadata", metadata)
	}
	return data.Set("schedule", value.Text(trigger.Schedule))
}

func metadataSize(trigger *jobs.Trigger) int {
	if trigger == nil {
		return 0
	}
	return len(trigger.Metadata)
}
