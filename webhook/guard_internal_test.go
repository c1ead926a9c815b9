package webhook

import (
	"errors"
	"testing"
)

// Which addresses a name has depends on the machine, so this plays the dialer's part.
func TestANameIsRefusedOnlyIfAllItsAddressesAre(t *testing.T) {
	t.Parallel()
	guard, err := NewGuard([]string{"127.0.0.1"})
	if err != nil {
		t.Fatal(err)
	}
	for second, wantRefusal := range map[string]bool{"127.0.0.1:80": false, "127.0.0.2:80": true} {
		var check dialCheck
		first := check.admit(guard, "[::1]:80")
		_ = check.admit(guard, second)
		err := check.explain(first)
		if _, refused := errors.AsType[*refusalError](err); err == nil || refused != wantRefusal {
			t.Errorf("::1 and then %s gave %v", second, err)
		}
	}
}
