package store

// The tables of events that wait. Each row is acted on once, so none may come back from a backup.
const (
	// Reactions has the events that wait for a rule of the reactor.
	Reactions TableName = "reactions"
	// SyndicEvents has those that a syndic is yet to pass to its upper master.
	SyndicEvents TableName = "syndic_events"
)
