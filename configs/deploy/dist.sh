#!/usr/bin/env bash
# Builds the release: archives, .deb packages and their checksums. Run it as `make dist`.
# It needs Go, GNU tar, zip and dpkg-deb.
#
#   VERSION    such as v1.2.3
#   DIST       the folder to fill
#   PLATFORMS  GOOS/GOARCH pairs
set -euo pipefail
cd "$(dirname "$0")/../.."
umask 022

number=${VERSION#v}
mkdir -p "$DIST"
out=$(cd "$DIST" && pwd)
stage=$(mktemp -d)
trap 'rm -rf "$stage"' EXIT

copy_docs() {
	mkdir -p "$1"
	cp -R LICENSE README.md docs configs "$1"
	rm -r "$1/configs/deploy/debian" "$1/configs/deploy/dist.sh"
	cp "$stage/THIRD_PARTY_LICENSES" "$1"
}

# The binary holds these modules' code, and their licences ask to go with it.
collect_licenses() {
	local platform dir module
	{
		echo "$(go env GOROOT) Go"
		for platform in $PLATFORMS; do
			CGO_ENABLED=0 GOOS=${platform%/*} GOARCH=${platform#*/} \
				go list -deps -f '{{with .Module}}{{if not .Main}}{{.Dir}} {{.Path}}{{end}}{{end}}' ./cmd/throng
		done | sort -u
	} | while read -r line; do
		dir=${line% *} module=${line##* }
		printf '\n==== %s ====\n\n' "$module"
		find "$dir/" -maxdepth 1 -type f \( -iname 'licen[cs]e*' -o -iname 'copying*' -o -iname 'notice*' \) -exec cat {} +
	done >"$stage/THIRD_PARTY_LICENSES"
}

build_archive() {
	local os=$1 arch=$2 name=$3
	copy_docs "$stage/$name"
	CGO_ENABLED=0 GOOS=$os GOARCH=$arch \
		go build -trimpath -ldflags "-s -w -X main.version=$VERSION" -o "$stage/$name/" ./cmd/throng
	if [ "$os" = windows ]; then
		(cd "$stage" && zip -qrX "$out/$name.zip" "$name")
	else
		tar -C "$stage" --owner=0 --group=0 --numeric-owner --sort=name -czf "$out/$name.tar.gz" "$name"
	fi
}

build_deb() {
	local arch=$1 binary=$2 root=$stage/deb-$1
	install -D "$binary" "$root/usr/bin/throng"
	install -Dm644 configs/deploy/throng.toml "$root/etc/throng/throng.toml"
	install -Dm644 configs/deploy/throng.service "$root/lib/systemd/system/throng.service"
	install -Dm644 "$stage/completion.bash" "$root/usr/share/bash-completion/completions/throng"
	install -Dm644 "$stage/completion.zsh" "$root/usr/share/zsh/vendor-completions/_throng"
	install -Dm644 "$stage/completion.fish" "$root/usr/share/fish/vendor_completions.d/throng.fish"
	copy_docs "$root/usr/share/doc/throng"
	mv "$root/usr/share/doc/throng/LICENSE" "$root/usr/share/doc/throng/copyright"
	install -Dt "$root/DEBIAN" configs/deploy/debian/{postinst,prerm,postrm}
	install -m644 configs/deploy/debian/conffiles "$root/DEBIAN"
	# To dpkg, 1.0.0~rc1 comes before 1.0.0.
	sed -e "s/@VERSION@/${number//-/\~}/" -e "s/@ARCH@/$arch/" configs/deploy/debian/control >"$root/DEBIAN/control"
	dpkg-deb --root-owner-group -Zgzip --build "$root" "$out/throng_${number}_$arch.deb" >/dev/null
}

rm -f "$out"/throng_* "$out/SHA256SUMS"
collect_licenses
CGO_ENABLED=0 go build -trimpath -o "$stage/throng" ./cmd/throng
for shell in bash zsh fish; do
	"$stage/throng" completion $shell >"$stage/completion.$shell"
done
for platform in $PLATFORMS; do
	os=${platform%/*} arch=${platform#*/}
	name=throng_${number}_${os}_$arch
	build_archive "$os" "$arch" "$name"
	if [ "$os" = linux ]; then
		build_deb "$arch" "$stage/$name/throng"
	fi
done
cd "$out"
sha256sum throng_* | tee SHA256SUMS
