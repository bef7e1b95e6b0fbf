package search

import "testing"

func TestTemporalCloudGetsItsOwnCommand(t *testing.T) {
	t.Parallel()
	for address, want := range map[string]string{
		"temporal:7233":             "temporal operator search-attribute create --namespace 'shop' --name A --type Keyword",
		"shop.a1b.tmprl.cloud:7233": "tcld namespace search-attributes add --namespace 'shop' --search-attribute A=Keyword",
	} {
		if got := Command(address, "shop", []string{"A"}); got != want {
			t.Errorf("got %s, want %s", got, want)
		}
	}
}
