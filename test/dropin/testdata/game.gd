# A Godot 3 game on high-level RPCs. GAME_ROLE is "server" or "client", and GAME_PORT the server's port.
extends SceneTree


class Game extends Node:
	const BIG_SIZE: int = 20000
	var moving: bool = false
	var moved: bool = false

	func _ready() -> void:
		var peer := NetworkedMultiplayerENet.new()
		var port := int(OS.get_environment("GAME_PORT"))
		var serving := OS.get_environment("GAME_ROLE") == "server"
		var error := peer.create_server(port, 8) if serving else peer.create_client("127.0.0.1", port)
		get_tree().network_peer = peer
		error += get_tree().connect("network_peer_connected", self, "_on_connected")
		error += get_tree().connect("network_peer_disconnected", self, "_on_gone")
		error += get_tree().connect("server_disconnected", self, "_on_gone", [1])
		printerr("game: listening, error ", error)

	func _process(_delta: float) -> void:
		if moving:
			rpc_unreliable_id(1, "move", Vector2(3, 4))

	func _on_connected(id: int) -> void:
		printerr("game: connected to the ", "server" if id == 1 else "client")
		if id != 1:
			rpc_id(id, "greet", id, "hello")

	func _on_gone(id: int) -> void:
		printerr("game: lost the ", "server" if id == 1 else "client")
		get_tree().quit()

	remote func greet(id: int, text: String) -> void:
		printerr("game: greeted with ", text, ", by my id: ", id == get_tree().get_network_unique_id())
		moving = true

	remote func move(to: Vector2) -> void:
		if not moved:
			printerr("game: moved to ", to)
		moved = true
		rpc_unreliable("show_move", to)

	remote func show_move(to: Vector2) -> void:
		if moving:
			moving = false
			printerr("game: saw a move to ", to)
			var big := PoolByteArray()
			for i in range(BIG_SIZE):
				big.append(i * i % 251)
			rpc_id(1, "upload", big)

	remote func upload(big: PoolByteArray) -> void:
		printerr("game: uploaded ", big.size(), " ", big.hex_encode().md5_text())
		rpc("download", big)

	remote func download(big: PoolByteArray) -> void:
		printerr("game: downloaded ", big.size(), " ", big.hex_encode().md5_text())
		rpc_id(1, "finish")

	remote func finish() -> void:
		printerr("game: finished")
		get_tree().network_peer.disconnect_peer(get_tree().get_rpc_sender_id())


func _initialize() -> void:
	var game := Game.new()
	game.name = "Game"
	root.add_child(game)
