package toolstate

import "testing"

func TestEachArgumentIsDeclaredOnce(t *testing.T) {
	for _, function := range Functions() {
		count := map[string]int{}
		for _, option := range function.Options {
			count[option.Name]++
		}
		for _, unsupported := range function.Unsupported {
			count[unsupported.Name]++
		}
		for name, times := range count {
			if times > 1 {
				t.Errorf("%s declares %s %d times", function.Name, name, times)
			}
		}
	}
}
