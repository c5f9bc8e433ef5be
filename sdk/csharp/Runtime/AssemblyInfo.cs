using System.Runtime.CompilerServices;

[assembly: InternalsVisibleTo("Throng.Tests")]
