package wire

// The packets of the command stream, as the vectors name their fields.
type (
	inputsPacket struct {
		InputsHeader
		Records []byte
	}
	commandsPacket struct {
		CommandsHeader
		Commands []byte
	}
)

var inputsPackets = []string{"inputs", "commands", "applied"}

func recodeInputsPacket(name string, b []byte) (message any, again []byte, err error) {
	switch name {
	case "inputs":
		p := new(inputsPacket)
		if p.InputsHeader, p.Records, err = ParseInputsHeader(b); err == nil {
			again, err = recodeAll(AppendInputsHeader(nil, p.InputsHeader), p.Records, ParseRequest, AppendRequest)
		}
		return p, again, err
	case "commands":
		p := new(commandsPacket)
		if p.CommandsHeader, p.Commands, err = ParseCommandsHeader(b); err == nil {
			again, err = recodeAll(AppendCommandsHeader(nil, p.CommandsHeader), p.Commands, ParseCommand, AppendCommand)
		}
		return p, again, err
	}
	a := new(Applied)
	err = ParseApplied(b, a)
	return a, AppendApplied(nil, a), err
}
