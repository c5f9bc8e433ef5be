package wire

// An origin copies the cell's stream to its edges, which may be of an earlier release. A first-release edge ends its
// link on an unknown op, but skips every ZoneCall. So later ops travel as calls of this name to no zone.
const wrappedName = "op"

// IsExtension says whether an op is behind a capability bit.
func (k OpKind) IsExtension() bool { return k > OpZoneCall }

// AppendForEdges appends a stream of whole, valid messages, with each extension wrapped. Private is not, because an edge
// that skipped it would show the object to everyone.
func AppendForEdges(dst, stream []byte) []byte {
	for {
		body, rest, _ := NextMessage(stream)
		switch {
		case body == nil:
			return dst
		case OpKind(body[0]).IsExtension() && OpKind(body[0]) != OpPrivate:
			dst = AppendOp(dst, &Op{Kind: OpZoneCall, Text: []byte(wrappedName), Payload: body})
		default:
			dst = append(dst, stream[:len(stream)-len(rest)]...)
		}
		stream = rest
	}
}

// Unwrap replaces a ZoneCall by the extension that it carries, if it carries one that this release knows.
func (op *Op) Unwrap() {
	if op.Kind != OpZoneCall || len(op.Zone) > 0 || string(op.Text) != wrappedName {
		return
	}
	var inner Op
	if ParseOp(op.Payload, &inner) == nil && inner.Kind.IsExtension() {
		*op = inner
	}
}
