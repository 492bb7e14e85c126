package transport

// UnsentReplies counts the replies that wait in memory for the minion to read earlier ones.
func (l *MinionLink) UnsentReplies() int {
	l.requests.mu.Lock()
	defer l.requests.mu.Unlock()
	return len(l.requests.small) + len(l.requests.large)
}
