package dispatch

// The texts that the master stores in place of a minion's result.
const (
	whyAbsent      = "The job did not run: the minion is not connected. Use --deliver-within to queue a job for it."
	whyTooLate     = "The job did not run: the minion did not connect in time."
	whyNoKey       = "The job did not run: no minion with this id has an accepted key."
	whyBacklog     = "The job did not run: the minion already has %d open jobs."
	whySkipped     = "The job did not run: the rollout stopped before this minion's turn, because %s."
	whyOtherJob    = "The job did not run: the syndic has cancelled it, or has another job with its id."
	whyCancelled   = "The job was cancelled before it was sent."
	whyUnreachable = "The job may have run: it was sent, and then the minion could not be reached for %v. " +
		"A late answer will replace this."
	whyWiped      = "The job may have run: it was sent, and the minion has since lost its journal."
	whyRolledBack = "The job may have run: the master's store has gone back in time, to before the job ended. " +
		"It is not sent again."
	whyCopied = "The job may have run: a clone of the minion began it, " +
		"or the minion's journal has gone back in time. It is not sent again."
	whyWithdrawn = "The job may have run: it was sent, and then the minion's key was withdrawn."
	whyRestarted = "The minion stopped while the job was running. It will not be run again."
)
