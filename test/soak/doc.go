// Package soak tests what a fleet of real processes endures: random faults, full
// disks, damaged stores and readers that stop.
//
// By default the runs are short. -long makes the random run 10,000 jobs on 20
// minions and, for root on Linux, fills a real file system too. -seed repeats the
// choice of jobs and faults, though not their timing.
package soak
