package function

// Traits are what the master and the minion must know of a function without running it. They reach the master
// in the catalog. A function that is not in the catalog is treated as sensitive.
type Traits uint32

// The traits.
const (
	// ReadOnly marks a quick function that changes nothing. Running it twice is harmless, so it skips the journal.
	ReadOnly Traits = 1 << iota
	// Urgent marks a function that must run even when every job slot is taken.
	Urgent
	// Harmless lets a viewer read the arguments, results and live output. They must not be able to
	// hold pillar, a file's contents, a command line, or text that the function only passes through.
	Harmless
	// UsesPillar marks a template function that reads the pillar, which must then be fetched first.
	UsesPillar
	// ShowsPillar marks a function that exists to show the pillar. Its answer is not masked, and no event has it.
	ShowsPillar
	// ReturnsPillar marks one whose result is often pillar, or rendered from it. Such a result is stored encrypted.
	ReturnsPillar
	// ShowsGrains marks a function whose result is grains, some of which may be secret.
	ShowsGrains
	// CallsOthers marks a function whose caller chooses other functions for it to run.
	CallsOthers
	// OnlyGrains marks a template function that reads nothing but the grains. As a job it runs without a full scope.
	OnlyGrains
	// EndsBlackout marks the function that runs even in a blackout, since it is the way to end one.
	EndsBlackout
	// ShowsMine marks a runner that reads the mine. It takes the right to mine.get, and is audited.
	ShowsMine
	// QuotesPillar marks a function whose result may quote the pillar at length. It is masked, and no event has it.
	QuotesPillar
	// FetchesPillar marks one that gets the pillar before it does anything else, so its job need not wait for that.
	FetchesPillar
	// NoText marks one whose result has no text. There is nothing to mask, so its job need not wait for the pillar.
	NoText
	// OnlyReacts marks a state that does nothing unless a state that it watches has changed.
	OnlyReacts
)

// Unknown returns what the master and the minion both assume of a function that is not built in: it may take any
// keyword, and may return pillar.
func Unknown() *Spec { return &Spec{Traits: ReturnsPillar, Keywords: &Param{}} }
