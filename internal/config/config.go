// Package config defines the relay's settings: their names, defaults and limits, and the secrets that they point to.
//
// The struct tags, which package settings reads, are the one source of the limits, of `throng check` and of
// docs/configuration.md.
package config

import "time"

// Words that settings may hold.
const (
	ProtocolNative = "native"
	ProtocolPlain  = "plain"
	RoleOrigin     = "origin"
	RoleEdge       = "edge"
)

// Config holds every setting of a relay. Copies share their lists, so replace a list rather than edit it.
type Config struct {
	Welcome  Welcome
	Redirect Redirect
	Web      Web
	Cell     Cell
	Players  Players
	AOI      AOI
	Sync     Sync
	Governor Governor
	Token    Token
	Admin    Admin
	Log      Log
	Net      Net
	Drain    Drain
	Portal   Portal
	Cluster  Cluster
	Record   Record
}

// Welcome is the UDP port that every player contacts first.
type Welcome struct {
	Listen    string `doc:"UDP address that players contact first."`
	Advertise string `doc:"Address at which players reach this relay through a portal or from another relay."`
}

// Redirect gives each native player a port of its own.
type Redirect struct {
	Enabled   bool   `live:"true" doc:"Move each native player to a UDP port of its own."`
	Ports     string `doc:"Ports to hand out. Keep them below the system's ephemeral range."`
	Advertise string `doc:"Public host, first port or both of the range, behind port mapping."`
}

// Cell is the link to the game server.
type Cell struct {
	Listen     []string      `range:"0..16" doc:"Where a cell may attach: udp://, tcp:// or unix:// addresses."`
	SecretFile string        `doc:"File with the secret that a cell must prove."`
	Grace      time.Duration `range:"0s..24h" live:"true" doc:"How long players are kept without a cell."`
	StallLimit time.Duration `range:"0s,100ms..24h" live:"true" doc:"A cell that ends no tick for this long is detached, so that another can attach. 0 is no limit."`
	Backlog    int           `unit:"bytes" range:"1MiB..64GiB" doc:"Most bytes of ticks received and not yet applied."`
}

// Players holds the protocol that players speak and the limits on them.
type Players struct {
	Protocol      string        `enum:"native,plain" doc:"Throng's messages inside ENet, or the game's own packets untouched."`
	Max           int           `range:"1..1000000" live:"true" doc:"Most players on this relay."`
	MTU           int           `range:"576..4096" doc:"Largest UDP payload sent to a player, in bytes."`
	Timeout       time.Duration `range:"100ms..1h" doc:"Silence after which a player is dropped."`
	Away          time.Duration `range:"0s..24h" live:"true" doc:"Time for which a player that has gone silent, or to the background, keeps its session. The cell may set another."`
	Queue         int           `range:"0..1000000" live:"true" doc:"Places in the queue past players.max. 0 refuses at once."`
	JoinRate      int           `range:"1..1000000" live:"true" doc:"Most joins a second."`
	MaxPerAddress int           `range:"0..1000000" live:"true" doc:"Most connections from one IP address. 0 is no limit."`
	LimitLoopback bool          `live:"true" doc:"Apply players.max_per_address to loopback too."`
	InputRate     int           `range:"1..1000000" doc:"Most inputs a second from one player."`
	InputBytes    int           `unit:"bytes" range:"256..1GiB" doc:"Most bytes of input a second from one player."`
	InputBacklog  int           `unit:"bytes" range:"1KiB..1GiB" doc:"Input held for one player while the cell is behind."`
	MaxMessage    int           `unit:"bytes" range:"64..1MiB" doc:"Largest message from a player."`
	Backlog       int           `unit:"bytes" range:"1KiB..1GiB" live:"true" doc:"Unconfirmed reliable bytes past which a player is dropped as too slow."`
	Urgent        []string      `range:"0..256" doc:"Inputs that go first when the cell link is backed up: names, or channel numbers for plain players."`
	Checksum      bool          `doc:"Use ENet's CRC-32 checksum. Clients must do the same."`
	KeyFiles      []string      `range:"0..16" live:"true" doc:"Files from throng keygen, under whose keys players may encrypt. Portals hand out the first."`
	Encryption    string        `enum:"allowed,required" live:"true" doc:"Whether players without a key may join too, or are refused."`
}

// AOI is the area of interest round each player's focus.
type AOI struct {
	Enabled    bool    `doc:"Limit each view by distance. Off, the relay broadcasts."`
	Radius     float64 `range:">0..1000000" live:"true" doc:"Radius of the area of interest, in the game's units."`
	MaxVisible int     `range:"0..1000000" live:"true" doc:"A player sees only its nearest so many objects. 0 is no cap."`
}

// Sync limits how much state each player gets.
type Sync struct {
	Sendrate float64 `range:"0.1..1000" live:"true" doc:"Most state updates a second that a player gets for one object."`
	Budget   int     `unit:"bytes" range:"0,256..1GiB" live:"true" doc:"Most bytes a second to one player. 0 is no budget."`
	Rings    []Ring  `range:"0..8" live:"true" doc:"Lower rates for far objects, nearest ring first."`
	Deltas   bool    `live:"true" doc:"Send states as deltas to players that take them. Off, every state goes whole."`
}

// Ring gives objects beyond a share of the radius a share of the updates.
type Ring struct {
	Beyond float64 `range:"0..1" required:"true" doc:"Share of the radius at which the ring starts."`
	Rate   float64 `range:">0..1" required:"true" doc:"Share of the updates that objects in the ring get."`
}

// Governor lowers rates and views when fan-out overruns.
type Governor struct {
	Enabled    bool    `live:"true" doc:"Lower far objects' rate, then the cap or radius, when fan-out overruns."`
	Share      float64 `range:">0..1" live:"true" doc:"Share of the tick that fan-out may take."`
	MinRate    float64 `range:">0..1" live:"true" doc:"Lowest share of the updates that far objects are given, or all in a dense crowd."`
	MinVisible int     `range:"1..1000000" live:"true" doc:"Lowest cap that the governor sets."`
	MinRadius  float64 `range:">0..1000000" live:"true" doc:"Lowest radius that the governor sets."`
}

// Token configures join tokens.
type Token struct {
	KeyFiles   []string      `range:"0..64" live:"true" doc:"Keys that verify join tokens. With any key, tokens are required. Native players only."`
	MaxLife    time.Duration `range:"1s..24h" doc:"Longest life that a token may have."`
	OneSession bool          `live:"true" doc:"A join replaces the session whose token has the same sub, anywhere in the zone."`
}

// Admin is the HTTP port for metrics, probes, the API and the console.
type Admin struct {
	Listen    string   `doc:"TCP address of metrics, probes, the admin API and the console. Empty is off."`
	Advertise string   `doc:"URL of this relay's console, to which the cluster's other consoles link. Empty works it out from admin.listen."`
	TokenFile string   `doc:"File with the admin token."`
	Hosts     []string `range:"0..64" doc:"Further host names under which the admin port may be reached."`
	Pprof     bool     `doc:"Serve Go's profiler on the admin port."`
}

// Log configures the relay's log.
type Log struct {
	Level  string `enum:"debug,info,warn,error" live:"true" doc:"Least important lines to write."`
	Format string `enum:"auto,console,json" doc:"auto is console on a terminal and JSON otherwise."`
}

// Net tunes the sockets.
type Net struct {
	Portable  bool          `doc:"Use the portable socket path on Linux too."`
	GSO       bool          `doc:"Send each player's datagrams in one write where the kernel can."`
	ReadPause time.Duration `range:"0s..10ms" doc:"How long a busy read loop pauses so that reads bunch up. Trades input delay for CPU."`
}

// Drain configures an orderly stop.
type Drain struct {
	Timeout time.Duration `range:"0s..1h" doc:"Longest wait for reliable messages to be flushed at a stop."`
}

// Portal is the link over which relays hand players to each other.
type Portal struct {
	Listen     string `doc:"TCP address at which other relays hand players over. Empty is off."`
	SecretFile string `doc:"File with the secret that relays share."`
}

// Cluster joins relays through NATS.
type Cluster struct {
	URL             string `doc:"NATS servers, separated by commas. Empty is off."`
	Zone            string `doc:"Name of the zone that this relay serves. Tokens are bound to it."`
	Role            string `enum:"origin,edge" doc:"The origin has the cell. An edge gets the origin's ticks through NATS."`
	Name            string `doc:"Name of this relay in the cluster. Empty makes one up."`
	CredentialsFile string `doc:"NATS credentials file."`
	TLSCAFile       string `toml:"tls_ca_file" doc:"Certificate authority that signed the NATS servers' certificates."`
	TLSCertFile     string `doc:"Client certificate for NATS."`
	TLSKeyFile      string `doc:"Key of the client certificate."`
	Replicas        int    `range:"1..5" doc:"Copies that NATS keeps of the zone's streams."`
}

const (
	kiB = 1 << 10
	miB = 1 << 20
)

// Default returns the settings of a relay that is given none.
func Default() Config {
	return Config{
		Welcome:  Welcome{Listen: ":4001"},
		Redirect: Redirect{Enabled: true, Ports: "20000-29999"},
		Web:      Web{WebTransport: true},
		Cell: Cell{
			Listen:  []string{"udp://127.0.0.1:4002", "tcp://127.0.0.1:4002"},
			Grace:   30 * time.Second,
			Backlog: 256 * miB,
		},
		Players: Players{
			Protocol:      ProtocolNative,
			Encryption:    EncryptionAllowed,
			Max:           10000,
			MTU:           1200,
			Timeout:       10 * time.Second,
			JoinRate:      1000,
			MaxPerAddress: 512,
			InputRate:     1000,
			InputBytes:    512 * kiB,
			InputBacklog:  2 * miB,
			MaxMessage:    miB,
			Backlog:       4 * miB,
		},
		AOI:      AOI{Enabled: true, Radius: 100},
		Sync:     Sync{Sendrate: 60, Deltas: true},
		Governor: Governor{Share: 0.7, MinRate: 0.25, MinVisible: 50, MinRadius: 25},
		Token:    Token{MaxLife: 10 * time.Minute},
		Admin:    Admin{Listen: "127.0.0.1:4003"},
		Log:      Log{Level: "info", Format: "auto"},
		Net:      Net{GSO: true, ReadPause: 1500 * time.Microsecond},
		Drain:    Drain{Timeout: 10 * time.Second},
		Cluster:  Cluster{Zone: "default", Role: RoleOrigin, Replicas: 1},
		Record:   defaultRecord(),
	}
}
