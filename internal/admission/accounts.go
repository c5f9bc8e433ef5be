package admission

import "github.com/throng-relay/throng/internal/token"

// Account returns the sub of the member's token, or "".
func (m *Member[P]) Account() string { return m.account }

// Holder returns the member that a join with an account would replace, or nil.
func (d *Desk[P]) Holder(account string) *Member[P] {
	if !d.oneSession {
		return nil
	}
	return d.byAccount[account]
}

// takeAccount notes a member's account, and returns the member that it replaces, or nil.
func (d *Desk[P]) takeAccount(m *Member[P]) *Member[P] {
	m.account = token.Subject(m.Claims)
	if m.account == "" {
		return nil
	}
	old := d.Holder(m.account)
	d.byAccount[m.account] = m
	if old != nil {
		m.replaces, m.heir = old, old.status == Seated || old.heir
	}
	return old
}
