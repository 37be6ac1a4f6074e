textures/fourpass/floor
{
	qer_editorimage textures/fourpass/tiles_cdde4adafbc9.tga
	{
		map textures/fourpass/tiles_cdde4adafbc9.tga
		rgbGen identity
		tcMod   scroll .250 0 // spelt as no export would
	}
	{
		map $lightmap
		blendFunc filter
		rgbGen identity
	}
}
