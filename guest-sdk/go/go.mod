module hookcell

go 1.24
