package scope

// DropPillar forgets the minion's copy of its pillar. The next scope that needs one asks the master.
func (o *Opener) DropPillar() { o.kept.Store(nil) }
