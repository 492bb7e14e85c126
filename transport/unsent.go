package transport

// UnsentReplies counts the replies that wait in memory for the minion to read earlier ones.
func (l *MinionLink) UnsentReplies() int { return l.requests.queued() }
